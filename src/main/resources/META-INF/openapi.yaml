# Merged with what the resources declare. Without this requirement Swagger UI would send no token.
openapi: 3.1.0
security:
  - token: []
