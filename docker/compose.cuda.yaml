# Adds the GPU: docker compose -f compose.yaml -f compose.cuda.yaml up -d
x-gpu: &gpu
  image: siteportal:cuda
  build: { target: cuda }
  gpus: all

services:
  analysis: *gpu
  training: *gpu
  watcher: *gpu
