# The native binary. Build it first, on Linux: mvn package -Dnative -DskipTests
FROM debian:13-slim

# The directory lets a named volume be the user's own.
RUN install -d -o 10001 -g 10001 /var/lib/holdfast
COPY target/holdfast-*-runner /usr/local/bin/holdfast

ENV LC_ALL=C.UTF-8
ENV HOLDFAST_DATA_DIR=/var/lib/holdfast/data
ENV QUARKUS_HTTP_HOST=0.0.0.0
ENV QUARKUS_MANAGEMENT_HOST=0.0.0.0
USER 10001:10001
EXPOSE 8080 9000
ENTRYPOINT ["/usr/local/bin/holdfast"]
