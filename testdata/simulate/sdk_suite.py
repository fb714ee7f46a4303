"""Makes the calls of the swarm tests of Docker's Python SDK, and of their fixtures.

The argument is the address of an engine whose swarm can be thrown away. Each test leaves it and makes a new one.
"""

import sys
import unittest

import docker
from docker import types
from docker.errors import APIError, NotFound

client = docker.DockerClient(base_url=sys.argv.pop(1), version="auto")
api = client.api
IMAGE = "alpine:3.10"


def setUpModule():
    assert all("status" in line for line in api.pull(IMAGE, stream=True, decode=True))
    assert client.images.pull("alpine", "3.10").id == api.inspect_image(IMAGE)["Id"]


def init(**settings):
    return api.init_swarm(advertise_addr="127.0.0.1", listen_addr="0.0.0.0:12345", **settings)


class Outside(unittest.TestCase):
    def setUp(self):
        # With force, the SDK takes the 503 of an engine that is in no swarm for success.
        self.assertTrue(api.leave_swarm(force=True))

    def refused(self, status, call, *args, **more):
        with self.assertRaises(APIError) as caught:
            call(*args, **more)
        self.assertEqual(status, caught.exception.status_code)


class Swarms(Outside):
    def test_life(self):
        self.refused(503, api.inspect_swarm)
        self.assertEqual(init(), api.nodes()[0]["ID"])
        self.refused(503, init)
        self.refused(503, api.join_swarm, ["127.0.0.1"], api.inspect_swarm()["JoinTokens"]["Manager"])
        self.refused(503, api.leave_swarm)

    def test_pools(self):
        for asked, pools, size in [
            ({}, ["10.0.0.0/8"], 24),
            ({"default_addr_pool": ["2.0.0.0/16"]}, ["2.0.0.0/16"], 24),
            ({"subnet_size": 26}, ["10.0.0.0/8"], 26),
            ({"default_addr_pool": ["2.0.0.0/16", "3.0.0.0/16"], "subnet_size": 28}, ["2.0.0.0/16", "3.0.0.0/16"], 28),
        ]:
            api.leave_swarm(force=True)
            init(**asked)
            self.assertEqual((pools, size), (api.inspect_swarm()["DefaultAddrPool"], api.inspect_swarm()["SubnetSize"]))

    def test_settings(self):
        init(swarm_spec=api.create_swarm_spec(
            snapshot_interval=5000, log_entries_for_slow_followers=1200, ca_force_rotate=6 * 10**12, autolock_managers=True))
        before = api.inspect_swarm()
        self.assertEqual(1200, before["Spec"]["Raft"]["LogEntriesForSlowFollowers"])
        self.assertEqual(6 * 10**12, before["Spec"]["CAConfig"]["ForceRotate"])
        self.assertTrue(before["Spec"]["EncryptionConfig"]["AutoLockManagers"])
        self.refused(409, api.unlock_swarm, api.get_unlock_key())

        api.update_swarm(before["Version"]["Index"], api.create_swarm_spec(log_entries_for_slow_followers=9), rotate_worker_token=True)
        after = api.inspect_swarm()
        self.assertEqual(9, after["Spec"]["Raft"]["LogEntriesForSlowFollowers"])
        self.assertEqual(before["JoinTokens"]["Manager"], after["JoinTokens"]["Manager"])
        self.assertNotEqual(before["JoinTokens"]["Worker"], after["JoinTokens"]["Worker"])
        client.swarm.reload()
        client.swarm.update(snapshot_interval=7000)
        self.assertEqual(7000, api.inspect_swarm()["Spec"]["Raft"]["SnapshotInterval"])

    def test_networks_of_the_engine(self):
        pool = types.IPAMPool("172.28.0.0/16", "172.28.5.0/24", "172.28.5.254", {"a": "172.28.1.5"})
        made = client.networks.create("with space", ipam=types.IPAMConfig(pool_configs=[pool]), labels={"a": "b"}, internal=True)
        self.assertEqual(("bridge", "local", True), (made.attrs["Driver"], made.attrs["Scope"], made.attrs["Internal"]))
        self.assertEqual({"Driver": "default", "Options": None, "Config": [dict(pool)]}, made.attrs["IPAM"])
        self.assertEqual([made], client.networks.list(ids=[made.id[:8]]))
        self.assertEqual([made], client.networks.list(names=["with space"]))
        self.assertRaises(NotFound, api.inspect_network, "with space", scope="global")
        self.refused(409, api.create_network, "with space")
        self.refused(403, api.create_network, "other", driver="host")
        self.refused(403, api.create_network, "other", driver="overlay")
        self.assertIn("with space", api.prune_networks()["NetworksDeleted"])


class Inside(Outside):
    def setUp(self):
        super().setUp()
        init()

    def create(self, container=None, task=None, **more):
        template = types.TaskTemplate(types.ContainerSpec(IMAGE, ["sleep", "999"], **container or {}), **task or {})
        return api.inspect_service(api.create_service(template, **more))

    def test_nodes(self):
        (node,) = client.nodes.list()
        self.assertEqual([], api.nodes({"role": "worker"}))
        self.assertEqual(1, len(api.nodes({"id": node.id})))
        wanted = {"Availability": "active", "Name": "a-name", "Role": "manager", "Labels": {"a": "b"}}
        node.update(wanted)
        self.assertEqual(wanted, api.inspect_node(node.id)["Spec"])
        self.assertRaises(NotFound, api.remove_node, "none")
        self.refused(400, api.remove_node, node.id, True)

    def test_overlays(self):
        api.remove_network("ingress")
        self.assertTrue(client.networks.create("door", driver="overlay", ingress=True).attrs["Ingress"])
        self.assertTrue(client.networks.create("back", driver="overlay", attachable=True, scope="swarm").attrs["Attachable"])
        api.inspect_network("back", scope="swarm")
        self.assertRaises(NotFound, api.inspect_network, "back", scope="local")

    def test_secrets_and_configs(self):
        secret, config = api.create_secret("key", "東方"), api.create_config("site", "text")
        self.assertEqual([secret["ID"]], [s["ID"] for s in api.secrets({"names": ["key"]})])
        self.assertEqual([config["ID"]], [c["ID"] for c in api.configs({"name": ["site"]})])
        refs = {"secrets": [types.SecretReference(secret["ID"], "key")], "configs": [types.ConfigReference(config["ID"], "site")]}
        service = self.create(refs, name="web")
        shown = service["Spec"]["TaskTemplate"]["ContainerSpec"]
        self.assertEqual((refs["secrets"], refs["configs"]), (shown["Secrets"], shown["Configs"]))
        api.remove_service("web")
        api.remove_secret(secret)
        api.remove_config(config)
        self.assertRaises(NotFound, api.inspect_secret, secret)
        self.assertRaises(NotFound, api.inspect_config, config)

    def test_a_task_spec_comes_back(self):
        back = api.create_network("back", driver="overlay", ipam={"Driver": "default"})["Id"]
        generic = [{"DiscreteResourceSpec": {"Kind": "gpu", "Value": 1}}, {"NamedResourceSpec": {"Kind": "gpu", "Value": "a"}}]
        for option, key, value in [
            ("log_driver", "LogDriver", types.DriverConfig("none")),
            ("restart_policy", "RestartPolicy", types.RestartPolicy("any", delay=5, max_attempts=5)),
            ("resources", "Resources", types.Resources(4 * 10**6, 3 << 30, 35 * 10**5, 2 << 30)),
            ("resources", "Resources", types.Resources(generic_resources=generic[:1])),
            ("resources", "Resources", types.Resources(generic_resources=generic[1:])),
            ("resources", "Resources", types.Resources(generic_resources=generic)),
            ("placement", "Placement", types.Placement(["node.id==a"], [("spread", "a.b")], [("x86_64", "linux")], maxreplicas=1)),
            ("networks", "Networks", [{"Target": back, "Aliases": ["a"], "DriverOpts": {"b": "c"}}]),
            ("force_update", "ForceUpdate", 10),
        ]:
            self.assertEqual(value, self.create(task={option: value})["Spec"]["TaskTemplate"][key])

    def test_a_container_spec_comes_back(self):
        asked = {
            "env": {"A": 1}, "workdir": "/w", "tty": True, "hostname": "a.b", "groups": ["a"], "hosts": {"a": "127.0.0.1"},
            "dns_config": types.DNSConfig(["8.8.8.8"], ["local"], ["debug"]), "read_only": True, "stop_signal": "SIGINT",
            "healthcheck": types.Healthcheck(test="true", retries=1, timeout=10**6, start_period=3 * 10**9, interval=10**9),
            "privileges": types.Privileges(selinux_disable=True), "init": True, "labels": {"a": "b"},
            "mounts": [types.Mount("/test", "data")], "cap_add": ["CAP_SYSLOG"],
        }
        shown = self.create(asked)["Spec"]["TaskTemplate"]["ContainerSpec"]
        self.assertTrue(shown.pop("Privileges")["SELinuxContext"]["Disable"])
        self.assertEqual([{"Type": "volume", "Source": "data", "Target": "/test"}], shown.pop("Mounts"))
        sent = types.ContainerSpec(IMAGE, **asked)
        self.assertEqual({k: v for k, v in sent.items() if v and k not in ("Privileges", "Mounts")}, {k: shown[k] for k in sent if sent[k] and k in shown})

    def test_a_service_spec_comes_back(self):
        update = types.UpdateConfig(10, 5, "rollback", 3 * 10**8, 0.4, "start-first")
        rollback = types.RollbackConfig(10, 5, "pause", 3 * 10**8, 0.4, "stop-first")
        ports = types.EndpointSpec(ports={12357: (1990, "udp"), 12358: (80, None, "host")})
        service = self.create(update_config=update, rollback_config=rollback, endpoint_spec=ports, mode="global")["Spec"]
        self.assertEqual((update, rollback, {"Global": {}}), (service["UpdateConfig"], service["RollbackConfig"], service["Mode"]))
        self.assertEqual([("udp", "ingress"), ("tcp", "host")], [(p["Protocol"], p["PublishMode"]) for p in service["EndpointSpec"]["Ports"]])
        plain = self.create(name="plain", labels={"a": "b"})
        self.assertNotIn("RollbackConfig", plain["Spec"])
        self.assertIn("RollbackConfig", api.inspect_service("plain", insert_defaults=True)["Spec"])
        self.assertEqual([plain["ID"]], [s["ID"] for s in api.services({"label": "a=b"})])

    def test_a_service_changes(self):
        back = client.networks.create("back", driver="overlay")
        service = client.services.create(IMAGE, "sleep 300", name="web", labels={"a": "b"}, networks=[back.id])
        self.assertEqual([service.id], [task["ServiceID"] for task in service.tasks()])
        for change in (lambda: service.update(command="sleep 600", labels={}), lambda: service.scale(2), service.force_update):
            version = service.version
            change()
            service.reload()
            self.assertGreater(service.version, version)
        spec = service.attrs["Spec"]
        self.assertEqual(({}, [{"Target": back.id}]), (spec["Labels"], spec["TaskTemplate"]["Networks"]))
        self.assertEqual(["sleep", "600"], spec["TaskTemplate"]["ContainerSpec"]["Command"])

    def test_a_task_has_a_container(self):
        service = self.create(name="web")
        (container,) = client.containers.list(filters={"name": ["web"]})
        self.assertEqual(("running", service["ID"]), (container.status, container.labels["com.docker.swarm.service.id"]))
        self.assertEqual([IMAGE], container.image.tags)
        self.assertEqual(b"", container.logs())
        self.assertEqual([], list(api.service_logs("web", stdout=True, is_tty=False)))
        self.refused(501, container.exec_run, "true")


unittest.main()
