# An override for docker-compose.yml. The host needs the NVIDIA driver and the NVIDIA Container Toolkit.
services:
  labbench:
    environment:
      # Not "auto", which would measure the processor if the driver did not reach the container.
      LABBENCH_DEVICE: ${LABBENCH_DEVICE:-0}
      NVIDIA_DRIVER_CAPABILITIES: compute,utility
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]
