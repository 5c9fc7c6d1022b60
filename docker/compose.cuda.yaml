# Adds the GPU: docker compose -f compose.yaml -f compose.cuda.yaml up -d
x-gpu: &gpu
  image: siteportal:cuda
  gpus: all

services:
  analysis:
    <<: *gpu
    build: { context: .., dockerfile: docker/Dockerfile, target: cuda }
  training: *gpu
  watcher: *gpu
