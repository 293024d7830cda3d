# Lets an overlay's "images" change BOBBIN_IMAGE too, which the manager gives to bridge pods.
images:
- kind: Deployment
  path: spec/template/spec/containers[]/env[]/value
