# The native binary. Build it first, on Linux: mvn package -Dnative -DskipTests
# The base needs zlib, and a glibc that is at least as new as that of the machine which built the binary.
ARG BASE_IMAGE=debian:13-slim
FROM ${BASE_IMAGE}

# The directory lets a named volume be the user's own.
RUN install -d -o 10001 -g 10001 /var/lib/holdfast
# Without a mode, files that were built under a strict umask could be read only by root.
COPY --chmod=755 target/holdfast-*-runner /usr/local/bin/holdfast

ENV LC_ALL=C.UTF-8
ENV HOLDFAST_DATA_DIR=/var/lib/holdfast/data
ENV QUARKUS_HTTP_HOST=0.0.0.0
ENV QUARKUS_MANAGEMENT_HOST=0.0.0.0
USER 10001:10001
EXPOSE 8080 9000
ENTRYPOINT ["/usr/local/bin/holdfast"]
