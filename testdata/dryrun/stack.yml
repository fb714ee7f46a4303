# A stack of many sorts of service, for ci/audit and ci/plan. Each variable changes one of them.
version: "3.9"
x-quick: &quick
  image: busybox
  stop_grace_period: 1s
services:
  web:
    <<: *quick
    environment: ["PASSWORD=${PASSWORD:-hunter2}"]
    ports: ["8080:80"]
    networks: [front, back]
    secrets: [key]
    deploy: {replicas: 3, update_config: {order: start-first, monitor: 1s}}
  api:
    image: busybox
    networks: [back]
    configs: [conf]
    deploy: {replicas: "${API_REPLICAS:-2}", labels: {owner: "${OWNER:-nobody}"}}
  db:
    <<: *quick
    networks: [back]
    deploy:
      endpoint_mode: dnsrr
      placement: {constraints: ["${DB_PLACE:-node.role == manager}"]}
      resources: {reservations: {memory: 16M}}
  cache:
    <<: *quick
    deploy:
      placement: {constraints: ["node.hostname == ${CACHE_NODE:-node2}"]}
  proxy:
    <<: *quick
    ports: [{target: 80, published: "${PROXY_PORT:-81}", mode: host}]
    deploy:
      mode: global
      placement: {constraints: ["node.role == worker"]}
  monitor:
    <<: *quick
    networks: [host]
    deploy: {mode: global}
  once:
    <<: *quick
    command: "true"
    deploy: {restart_policy: {condition: none}}
  idle:
    <<: *quick
    deploy: {replicas: 0}
networks:
  front: {}
  back: {attachable: true}
  host: {external: true}
secrets:
  key: {file: stack.yml}
configs:
  conf: {file: stack.yml}
