# docker build --target cpu .    (the default)
# docker build --target cuda .   (torch brings the CUDA libraries; the host has the driver)
FROM python:3.14-slim-trixie AS source
ENV PIP_NO_CACHE_DIR=1 UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
WORKDIR /source
COPY . .

# Kernels are compiled for the building machine's processor. Another kind compiles its own into the volume.
FROM source AS install-cpu
RUN scripts/install /opt/latticemt cpu . && /opt/latticemt/bin/python -m latticemt.precompiling

FROM source AS install-cuda
RUN scripts/install /opt/latticemt cuda . && /opt/latticemt/bin/python -m latticemt.precompiling

FROM python:3.14-slim-trixie AS runtime
RUN useradd --uid 10001 --user-group --home-dir /tmp latticemt \
    && install -d -o latticemt -g latticemt /models /domains /glossaries
# The volume keeps downloaded and packed models, and any kernels that the image lacks.
ENV PATH=/opt/latticemt/bin:$PATH \
    HF_HOME=/models/huggingface \
    LATTICEMT_CACHE_DIR=/models/latticemt \
    NUMBA_CACHE_DIR=/models/numba \
    LATTICEMT_GLOSSARY_FOLDER=/glossaries \
    LATTICEMT_HOST=0.0.0.0 \
    LATTICEMT_METRICS_PORT=9000
VOLUME /models
WORKDIR /models
USER 10001:10001
EXPOSE 50051 8080 9000
HEALTHCHECK --interval=15s --timeout=10s --start-period=10m CMD ["latticemt", "health"]
ENTRYPOINT ["latticemt"]
CMD ["serve"]

FROM runtime AS cuda
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility TRITON_CACHE_DIR=/models/triton
# Triton compiles its launcher at the first start.
USER 0
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev && rm -rf /var/lib/apt/lists/*
USER 10001:10001
COPY --from=install-cuda /opt/latticemt /opt/latticemt

FROM runtime AS cpu
COPY --from=install-cpu /opt/latticemt /opt/latticemt
