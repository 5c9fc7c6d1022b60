# From the repository's root: docker build -f docker/Dockerfile --target cpu .   (or cuda)

FROM python:3.14-slim AS base
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        curl fonts-noto-cjk fonts-noto-core libegl1 libgl1 libglib2.0-0t64 libgomp1 libidn2-0 libusb-1.0-0 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home siteportal \
    && install -d -o siteportal -m 700 /data /backups
ENV PATH=/opt/siteportal/bin:$PATH \
    SITEPORTAL_DATA_DIR=/data \
    SITEPORTAL_CACHE_DIR=/data/cache \
    SITEPORTAL_MODELS_DIR=/opt/siteportal/models \
    NUMBA_CACHE_DIR=/data/cache/numba
WORKDIR /data
ENTRYPOINT ["siteportal"]

FROM base AS source
RUN python -m venv /opt/siteportal
COPY . /source
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/source/constraints.txt

FROM source AS cpu-build
# PyTorch's own CPU build is 3 GB smaller.
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu torch torchvision \
    && pip install /source && siteportal fetch && chmod -R a+rX /opt/siteportal

FROM source AS cuda-build
RUN pip install /source && siteportal fetch && chmod -R a+rX /opt/siteportal

# CUDA's libraries come as Python packages. The host gives the driver.
FROM base AS cuda
COPY --from=cuda-build /opt/siteportal /opt/siteportal
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001

FROM base AS cpu
COPY --from=cpu-build /opt/siteportal /opt/siteportal
USER 10001
