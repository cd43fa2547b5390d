-- Each node asks every second which of its replicas have no size yet.
CREATE INDEX replicas_unmeasured ON replicas (node) WHERE size_bytes IS NULL;
