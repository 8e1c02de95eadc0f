# The config of both replicas in compose.yml. See docs/configuration.md.
server:
  # Where people reach the replicas, for the links in notifications: your load balancer, once there is one.
  publicUrl: http://127.0.0.1:4318
