package scenario

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPastedCommandsReadAsTheyWould(t *testing.T) {
	for pasted, want := range map[string]string{
		"$ docker network create -d overlay --attachable back": "network create back --attachable",
		"$ sudo docker service create -dt --name web -eA=1 -p8-9:8-9 nginx:1": "" +
			"service create web --tty --env A=1 --publish 8-9:8-9 --image nginx:1",
		"docker service create --name=db postgres -c fsync=off --name 'a b'": "" +
			`service create db --image postgres --args "-c fsync=off --name 'a b'"`,
		"[root@host ~]# docker service scale --detach=false web=2 db=0": "service scale web=2\nservice scale db=0",
		"me@host:~$ docker service update --rollback web && sleep 1.5":  "service rollback web\nadvance 1.5s",
		"printf x | docker secret create key - > /dev/null":             "secret create key",
		`docker service create --name a b sh -c "echo \$A"`: "" +
			`service create a --image b --args "sh -c 'echo $A'"`,
		"docker service logs -f --tail 5 web":                                  "service logs web",
		"docker config create site ./site.conf":                                "config create site",
		"docker service ps --no-trunc -f desired-state=running web | grep Run": "service ps web --filter desired-state=running",
		"docker node demote a b": "" +
			"node update a --role worker\nnode update b --role worker",
		"docker node remove -f a":                                        "node rm a --force",
		"client 2: docker service rm a b":                                "client 2: service rm a\nclient 2: service rm b",
		"docker swarm init --advertise-addr eth0 --task-history-limit 2": "swarm init --task-history-limit 2",
		"docker service update --secret-add src=k,target=f,mode=0400 --force w": "" +
			"service update w --secret-add source=k,target=f --force",
		"docker service create --name a --network host -p :80 -- b": "service create a --publish 80 --image b",
		"docker volume create --secret user=key --required-bytes 1G v": "" +
			"volume create v --secret source=key,target=user",
		"docker network create --subnet 10.1.0.0/24 --subnet 10.2.0.0/24 --gateway 10.1.0.9 --ip-range 10.2.0.0/28 n": "" +
			"network create n --subnet 10.1.0.0/24 --gateway 10.1.0.9 --subnet 10.2.0.0/24 --ip-range 10.2.0.0/28",

		// What a shell puts around a command.
		"docker service create --name a b; sleep 3 ;docker service rm a || true": "" +
			"service create a --image b\nadvance 3s\nservice rm a",
		"➜  ~ time sudo -E /usr/bin/docker -H tcp://h:1 service ps a|grep Run": "service ps a",
		`PS C:\> docker.exe service create --name a -e "P=C:\Users" b &>log`: "" +
			`service create a --env "P=C:\\Users" --image b`,
		"host ~ # docker ps && docker secret create s - < file 2>&1 # as root": "secret create s",
		"root@host:~#docker service create --name a b >/dev/null &":            "service create a --image b &",
		`docker service update --constraint-add node.role\ \!=\ manager a`: "" +
			`service update a --constraint-add "node.role != manager"`,
		`docker service create --name a --mount src=$(pwd),dst=/a b echo for`: "" +
			`service create a --mount "source=$(pwd),target=/a" --image b --args "echo for"`,
		"$ docker service create --name a \\\n>   --replicas 2 `\n>> -e <key> ^\n b": "" +
			`service create a --replicas 2 --env "<key>" --image b`,

		"$ cd /srv/docker && docker service rm a; echo done; export A=1": "service rm a",
		"docker config inspect a | sudo docker config create b -":        "config inspect a\nconfig create b",

		// Without --name, the first word is the image.
		"docker service create redis --port 1; docker service create -d library/redis:latest": "" +
			`service create unnamed-1 --image redis --args "--port 1"` + "\nservice create unnamed-2 --image redis",
		`docker service update "--label-add=a!" --args --v w`: `service update w --label-add "a!" --args "--v"`,
		"docker volume rm v": "volume rm v --force=false",

		// Stored scenarios keep their meaning.
		"docker service create --image nginx web":    "service create web --image nginx",
		`service create a --label k=\!; --label a|b`: `service create a --label "k=\\!;" --label "a|b"`,
		`docker service create a --label k=a;b|c\d`:  `service create a --label "k=a;b|c\\d"`,

		// Names that look like something else are still names.
		"service create a/b":         "service create a/b",
		"service create app:1":       "service create app:1",
		"service rm docker":          "service rm docker",
		"service scale web 3":        "service scale web=3",
		`service create "\xff" -l -`: `service create "�" --label -`,
	} {
		assert.Equal(t, want+"\n", strings.ReplaceAll(parse(t, pasted).String(), " --"+AsDocker, ""), pasted)
	}
}
