"""A control plane that keeps services and gives them their published ports.

It is "the smallest target" of docs/protocol.md. To judge it:

    swarmspec check -- python3 examples/python/target.py
"""

import itertools
import json
import sys

HELLO = {"protocol": 1, "name": "python-example", "areas": ["ports"]}
DYNAMIC_RANGE = range(30000, 32768)


class Refusal(Exception):
    """Raised with a code and a reason, before anything has changed."""


def ports(holder):
    """The ports of a service's spec (those it asks for) or of a service (those it has)."""
    return holder.get("endpoint", {}).get("ports", [])


def claims(service):
    return ports(service["spec"]) + ports(service)


def is_host(port):
    return port.get("mode") == "host"


def protocol(port):
    return port.get("protocol", "tcp")


def number(port):
    """Each protocol has its own numbers."""
    return protocol(port), port.get("published", 0)


def ingress_numbers(port_list):
    return {number(p) for p in port_list if p.get("published") and not is_host(p)}


def identity(port):
    """What makes a dynamic port the same one after an update."""
    return port.get("name", ""), protocol(port), port.get("target", 0)


def is_dynamic(port):
    return not is_host(port) and not port.get("published")


class Cluster:
    def __init__(self):
        self.services = {}
        self.versions = itertools.count(1)

    def get(self, service_id):
        if service_id not in self.services:
            raise Refusal("not-found", f"no service {service_id}")
        return self.services[service_id]

    def create(self, spec):
        self.check(spec, self.services.values())
        version = next(self.versions)
        service = {"id": f"s{version}", "version": version, "spec": spec}
        self.services[service["id"]] = service
        return service

    def update(self, service_id, version, spec, rollback):
        service = self.get(service_id)
        if version != service["version"]:
            raise Refusal("out-of-sequence", "the service has changed")
        if rollback:
            if "previous" not in service:
                raise Refusal("failed-precondition", "nothing to roll back to")
            spec = service["previous"]
        self.check(spec, self.others(service))
        state = "rollback-started" if rollback else None
        self.write(service, spec=spec, previous=service["spec"], update=state)
        return service

    def remove(self, service_id):
        self.get(service_id)
        del self.services[service_id]

    def settle(self):
        # One service's new endpoint may free a number that an earlier one waits for.
        while any(self.allocate(service) for service in self.services.values()):
            pass

    def others(self, service):
        return [other for other in self.services.values() if other is not service]

    def write(self, service, **fields):
        service.update(fields, version=next(self.versions))

    def check(self, spec, others):
        for other in others:
            if other["spec"]["name"].lower() == spec["name"].lower():
                raise Refusal("already-exists", f"the name {spec['name']} is in use")
            for ours, theirs in itertools.product(ports(spec), claims(other)):
                if is_host(ours) and is_host(theirs):
                    continue
                if ours.get("published") and number(ours) == number(theirs):
                    raise Refusal("invalid-argument", f"port {ours['published']} is in use")

    def allocate(self, service):
        """Brings the endpoint in line with the spec, and says whether that changed it."""
        wanted = service["spec"].get("endpoint", {})
        endpoint = service.get("endpoint", {})
        if endpoint.get("spec", {}) == wanted:
            return False

        named = ingress_numbers(ports(service["spec"]))
        if any(named & ingress_numbers(ports(other)) for other in self.others(service)):
            return False

        # Dynamic ports keep their numbers first. Our endpoint is in the order of its spec.
        allocated = [dict(port) for port in ports(service["spec"])]
        for asked, had in zip(endpoint.get("spec", {}).get("ports", []), ports(service)):
            same = [p for p in allocated if is_dynamic(p) and identity(p) == identity(had)]
            if same and is_dynamic(asked) and number(had) not in named:
                same[0]["published"] = had["published"]

        # The rest take free ones, which include those that this service gives up.
        taken = {number(p) for p in allocated}
        taken |= {number(p) for other in self.others(service) for p in claims(other)}
        for port in filter(is_dynamic, allocated):
            free = (n for n in DYNAMIC_RANGE if (protocol(port), n) not in taken)
            port["published"] = next(free, None)
            if port["published"] is None:
                return False
            taken.add(number(port))

        self.write(service, endpoint={"spec": wanted, "ports": allocated})
        return True


def objects(*services):
    return {"objects": [{"service": service} for service in services]}


def handle(cluster, request):
    op = request["op"]
    if request.get("kind", "service") != "service":
        raise Refusal("unimplemented", f"no kind {request['kind']}")
    if op == "hello":
        return {"hello": HELLO}
    if op == "create":
        return objects(cluster.create(request["service"]))
    if op == "get":
        return objects(cluster.get(request["object"]))
    if op == "list":
        return objects(*cluster.services.values())
    if op == "update":
        version, spec = request.get("version"), request.get("service")
        return objects(cluster.update(request["object"], version, spec, request.get("rollback")))
    if op == "reset":
        cluster.services.clear()
    elif op == "remove":
        cluster.remove(request["object"])
    elif op == "settle":
        cluster.settle()
    else:
        raise Refusal("unimplemented", f"no operation {op}")
    return {}


def main():
    cluster = Cluster()
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = handle(cluster, request)
        except Refusal as refusal:
            code, error = refusal.args
            reply = {"code": code, "error": error}
        print(json.dumps({"id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    main()
