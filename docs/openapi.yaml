---
openapi: 3.1.0
info:
  description: "A replicated Git repository store that never loses a commit someone\
    \ still points at. Create a repository, push to its `clone_url` with Git (the\
    \ token is the password), and pin commits with `POST /api/v1/keep-around`."
  license:
    name: Apache-2.0
    identifier: Apache-2.0
  title: Holdfast
  version: 0.2.0
security:
- token: []
paths:
  /api/v1/activity:
    get:
      summary: "Read each node's last ten minutes of writes, waiting pins and free\
        \ disk"
      operationId: listActivity
      tags:
      - Cluster
      parameters:
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/NodeActivity"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/dataloss:
    get:
      summary: "List the repositories that are short of current replicas, by ID"
      operationId: listDataloss
      tags:
      - Cluster
      parameters:
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - description: Only those with no current replica on a healthy node.
        name: unreadable
        in: query
        schema:
          type: boolean
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Shortfall"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/discussions/{id}/resolve:
    post:
      summary: Resolve every note of a discussion
      operationId: resolveDiscussion
      tags:
      - Notes
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Resolution"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `write`.
  /api/v1/discussions/{id}/unresolve:
    post:
      summary: Open a discussion again
      operationId: unresolveDiscussion
      tags:
      - Notes
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Resolution"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `write`.
  /api/v1/events:
    get:
      responses:
        "200":
          headers:
            Holdfast-Next-After:
              description: The `after` of the next request.
              schema:
                type: integer
                format: int64
            Link:
              $ref: "#/components/headers/Link"
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Event"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "409":
          description: "`invalid_state`: Events were missed. Read the state afresh,\
            \ and go on from `resume_after`."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 409
                code: invalid_state
                retryable: false
                detail: "The cause, and the remedy."
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Follow what was committed, oldest first"
      operationId: listEvents
      tags:
      - Events
      parameters:
      - description: "The last ID seen, the last `Holdfast-Next-After`, or `latest`\
          \ for the feed's end. Without it, the oldest event that is kept comes first."
        name: after
        in: query
        schema:
          type: string
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - description: Only this repository's events.
        name: repository_id
        in: query
        schema:
          type: integer
          format: int64
      - description: "Only events of these types, separated by commas."
        name: types
        in: query
        schema:
          type: string
      - description: "If there is no event yet, how many seconds to wait for one.\
          \ At most 60."
        name: wait
        in: query
        schema:
          type: integer
          format: int64
      description: Needs the scope `read`.
  /api/v1/health:
    get:
      summary: "Ask each node whether it can write to PostgreSQL, to Redis and to\
        \ its disk"
      operationId: listNodeHealth
      tags:
      - Cluster
      parameters:
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/NodeHealth"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/jobs:
    get:
      summary: "List jobs, oldest first"
      operationId: listJobs
      tags:
      - Jobs
      parameters:
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - name: kind
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - name: reason
        in: query
        schema:
          type: string
      - name: repository_id
        in: query
        schema:
          type: integer
          format: int64
      - name: state
        in: query
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Job"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/jobs/counts:
    get:
      summary: "Count unfinished jobs by kind, state and reason"
      operationId: countJobs
      tags:
      - Jobs
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Count"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/jobs/retry:
    post:
      requestBody:
        content:
          application/json:
            example:
              kind: keep_around
              reason: unavailable
            schema:
              $ref: "#/components/schemas/JobFilter"
        required: false
      summary: Run again every dead job that matches
      operationId: retryJobs
      tags:
      - Jobs
      parameters:
      - name: kind
        in: query
        schema:
          type: string
      - name: reason
        in: query
        schema:
          type: string
      - name: repository_id
        in: query
        schema:
          type: integer
          format: int64
      - name: state
        in: query
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Retried"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `admin`.
  /api/v1/jobs/{id}:
    get:
      summary: Read one job
      operationId: getJob
      tags:
      - Jobs
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Job"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/jobs/{id}/retry:
    post:
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Job"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/WrongState"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Run a dead job again, with all its attempts"
      operationId: retryJob
      tags:
      - Jobs
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs the scope `admin`.
  /api/v1/jobs/{id}/run:
    post:
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Job"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/WrongState"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Run a job now that waits after a failure
      operationId: runJob
      tags:
      - Jobs
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs the scope `admin`.
  /api/v1/keep-around:
    post:
      description: |-
        Every SHA is kept in every repository, and each pair has its own result. A repository that the token cannot see is `repository_missing`. At most 10,000 pairs.

        Needs the scope `write`.
      requestBody:
        content:
          application/json:
            example:
              repositories:
              - id: 1
              shas:
              - 9fceb02d0ae598e95dc970b74767f19372d61af8
              source: merge_request
              owner: merge_request/42
            schema:
              $ref: "#/components/schemas/KeepAroundRequest"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/KeepAroundReply"
        "202":
          description: "Some pins are not written yet. They are stored, and protect\
            \ their commits meanwhile."
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/KeepAroundReply"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          description: "`repository_not_found`: There is no repository `from_repository_id`."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 404
                code: repository_not_found
                retryable: false
                detail: "The cause, and the remedy."
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Pin commits in one or more repositories
      operationId: keepAround
      tags:
      - Keep-around
  /api/v1/migrations:
    post:
      requestBody:
        content:
          application/json:
            example:
              database: forge
              table: notes
              kind: single_sharding_key
              arguments:
                keys:
                - project_id
                - namespace_id
              dry_run: true
            schema:
              $ref: "#/components/schemas/NewMigration"
        required: true
      responses:
        "200":
          description: The plan of a dry run.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Plan"
        "201":
          headers:
            Location:
              $ref: "#/components/headers/Location"
          description: The migration is queued.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Migration"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "409":
          description: "`dependents_found`: Objects of the database depend on a column\
            \ that would change. `already_exists`: The table has another migration."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 409
                code: dependents_found
                retryable: false
                detail: "The cause, and the remedy."
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Start a migration, or show its plan"
      operationId: createMigration
      tags:
      - Migrations
      description: Needs an `admin` token that is not limited to some repositories.
    get:
      summary: "List migrations, oldest first"
      operationId: listMigrations
      tags:
      - Migrations
      parameters:
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - name: state
        in: query
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Migration"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/migrations/{id}:
    patch:
      requestBody:
        content:
          application/json:
            example:
              pause_ms: 200
            schema:
              $ref: "#/components/schemas/Retuning"
        required: true
      summary: "Change a migration's sizes, pause or limits while it runs"
      operationId: retuneMigration
      tags:
      - Migrations
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Migration"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs an `admin` token that is not limited to some repositories.
    get:
      summary: Read a migration's state and progress
      operationId: getMigration
      tags:
      - Migrations
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Migration"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/migrations/{id}/batches:
    get:
      summary: "List a migration's batches, oldest first"
      operationId: listMigrationBatches
      tags:
      - Migrations
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - name: state
        in: query
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Batch"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/migrations/{id}/cancel:
    post:
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Migration"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/WrongState"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Stop a migration, and drop its index and guard trigger"
      operationId: cancelMigration
      tags:
      - Migrations
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/migrations/{id}/drop-guard:
    post:
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Migration"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/WrongState"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Drop a migration's guard trigger
      operationId: dropMigrationGuard
      tags:
      - Migrations
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/migrations/{id}/finalize:
    post:
      responses:
        "202":
          description: It goes on in the background.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Migration"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/WrongState"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Run what is left without pauses, and prove that no row remains"
      operationId: finalizeMigration
      tags:
      - Migrations
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/migrations/{id}/pause:
    post:
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Migration"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/WrongState"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Pause a migration
      operationId: pauseMigration
      tags:
      - Migrations
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/migrations/{id}/resume:
    post:
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Migration"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/WrongState"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Resume a paused migration
      operationId: resumeMigration
      tags:
      - Migrations
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/migrations/{id}/retry:
    post:
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Migration"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/WrongState"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Retry a failed migration from where it failed
      operationId: retryMigration
      tags:
      - Migrations
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/migrations/{id}/tighten:
    post:
      responses:
        "202":
          description: It goes on in the background.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Migration"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/WrongState"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Add and validate the constraint that exactly one key is set
      operationId: tightenMigration
      tags:
      - Migrations
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/nodes:
    get:
      summary: "List the nodes, by name"
      operationId: listNodes
      tags:
      - Cluster
      parameters:
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Node"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/nodes/{name}:
    patch:
      requestBody:
        content:
          application/json:
            example:
              draining: true
            schema:
              $ref: "#/components/schemas/NodeChange"
        required: true
      summary: "Move a node's replicas away, or stop doing so"
      operationId: updateNode
      tags:
      - Cluster
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Node"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs an `admin` token that is not limited to some repositories.
    delete:
      responses:
        "204":
          description: No Content
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          description: "`invalid_state`: The node is running, or has the last current\
            \ copy of a repository."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 409
                code: invalid_state
                retryable: false
                detail: "The cause, and the remedy."
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Forget a node that is gone
      operationId: forgetNode
      tags:
      - Cluster
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/nodes/{name}/adopt:
    post:
      requestBody:
        content:
          application/json:
            example:
              prefix: '@hashed'
            schema:
              $ref: "#/components/schemas/AdoptUntracked"
        required: false
      responses:
        "202":
          description: A job that is done when every directory has been adopted or
            refused.
          headers:
            Location:
              $ref: "#/components/headers/Location"
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Job"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/OlderNode"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Adopt every directory on a node that the catalog does not know
      operationId: adoptUntracked
      tags:
      - Cluster
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/nodes/{name}/untracked:
    get:
      summary: List the directories on a node that the catalog does not know
      operationId: listUntracked
      tags:
      - Cluster
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Untracked"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/notes:
    post:
      requestBody:
        content:
          application/json:
            example:
              noteable:
                type: merge_request
                id: "42"
              project_id: 7
              author: reviewer
              body: Is this needed?
              position:
                repository_id: 1
                head_sha: 9fceb02d0ae598e95dc970b74767f19372d61af8
                path: README.md
                line: 3
            schema:
              $ref: "#/components/schemas/NewNote"
        required: true
      responses:
        "201":
          headers:
            Location:
              $ref: "#/components/headers/Location"
          description: "The note is stored, and its commits are protected."
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Note"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Write a note, and pin the commits of its position"
      operationId: createNote
      tags:
      - Notes
      description: Needs the scope `write`.
    get:
      summary: "List notes, in the order in which they were stored"
      operationId: listNotes
      tags:
      - Notes
      parameters:
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - name: discussion_id
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - name: noteable_id
        in: query
        schema:
          type: string
      - name: noteable_type
        in: query
        schema:
          type: string
      - name: project_id
        in: query
        schema:
          type: integer
          format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Note"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/notes/import:
    post:
      requestBody:
        content:
          application/json:
            example:
            - noteable:
                type: pull_request
                id: 42
              project_id: 7
              author: reviewer
              body: Is this needed?
              external_id: 1001
              created_at: 2019-03-04T05:06:07Z
            schema:
              type: array
              items:
                $ref: "#/components/schemas/ImportedNote"
          application/x-ndjson:
            schema:
              type: string
              format: binary
        description: "Notes in UTF-8, of any number: one a line, or a JSON array.\
          \ Which it is goes by the content."
        required: true
      summary: "Import a stream of notes, skipping those imported before"
      operationId: importNotes
      tags:
      - Notes
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ImportReport"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `write`.
  /api/v1/notes/{id}:
    patch:
      requestBody:
        content:
          application/json:
            example:
              body: Is this still needed?
            schema:
              $ref: "#/components/schemas/NoteChange"
        required: true
      summary: Change a note's body or its sharding key
      operationId: updateNote
      tags:
      - Notes
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Note"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `write`.
    get:
      summary: Read one note
      operationId: getNote
      tags:
      - Notes
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Note"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
    delete:
      summary: "Delete a note, and release its pins"
      operationId: deleteNote
      tags:
      - Notes
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      responses:
        "204":
          description: No Content
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `write`.
  /api/v1/repositories:
    post:
      requestBody:
        content:
          application/json:
            example:
              relative_path: team/app.git
            schema:
              $ref: "#/components/schemas/CreateRepository"
        required: true
      responses:
        "201":
          description: The new repository.
          headers:
            Location:
              $ref: "#/components/headers/Location"
            ETag:
              $ref: "#/components/headers/ETag"
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Repository"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "409":
          $ref: "#/components/responses/NameTaken"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Create an empty repository
      operationId: createRepository
      tags:
      - Repositories
      parameters:
      - description: "Any unique text of up to 255 bytes. For a day, the same request\
          \ with this key is not made again, and gets its first answer."
        name: Idempotency-Key
        in: header
        schema:
          type: string
      description: Needs an `admin` token that is not limited to some repositories.
    delete:
      parameters:
      - name: relative_path
        in: query
        required: true
        schema:
          type: string
      - description: "Remove it from every disk now, for good. The answer is then\
          \ a job."
        name: purge
        in: query
        schema:
          type: boolean
      - name: virtual_storage
        in: query
        schema:
          type: string
      responses:
        "202":
          description: "With `purge=true`: the job that removes it from every disk."
          headers:
            Location:
              $ref: "#/components/headers/Location"
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Job"
        "204":
          description: The repository is deleted.
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/OlderNode"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Delete or purge a repository that is known by its name
      operationId: deleteRepositoryByName
      tags:
      - Repositories
      description: Needs the scope `admin`.
    get:
      summary: List or search repositories
      operationId: listRepositories
      tags:
      - Repositories
      parameters:
      - description: Lists the repositories of every virtual storage. It cannot be
          combined with `virtual_storage`.
        name: all_storages
        in: query
        schema:
          type: boolean
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: Lists the deleted repositories that some disk still has. It needs
          the scope `admin`.
        name: deleted
        in: query
        schema:
          type: boolean
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - name: prefix
        in: query
        schema:
          type: string
      - description: "Any part of the path, in any letter case, or an ID. It looks\
          \ in every virtual storage unless one is named."
        name: search
        in: query
        schema:
          type: string
      - description: "By `name`, which is the default, or by `size`, largest first."
        schema:
          enum:
          - name
          - size
        name: sort
        in: query
      - name: virtual_storage
        in: query
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/ListedRepository"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/adopt:
    post:
      requestBody:
        content:
          application/json:
            example:
              node: a
              replica_path: '@hashed/6b/86/6b86b2.git'
              relative_path: team/app.git
            schema:
              $ref: "#/components/schemas/AdoptRepository"
        required: true
      responses:
        "201":
          headers:
            Location:
              $ref: "#/components/headers/Location"
            ETag:
              $ref: "#/components/headers/ETag"
          description: "The new repository, and what was done to its directory."
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/AdoptedRepository"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "409":
          description: "`already_exists`: Another repository has that name or that\
            \ directory. `invalid_state`: The directory is of a repository that can\
            \ be undeleted."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 409
                code: already_exists
                retryable: false
                detail: "The cause, and the remedy."
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Adopt a bare repository where it lies
      operationId: adoptRepository
      tags:
      - Cluster
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/repositories/import:
    post:
      requestBody:
        content:
          application/json:
            example:
              relative_path: team/app.git
              url: https://git.example.com/team/app.git
            schema:
              $ref: "#/components/schemas/ImportRepository"
        required: true
      responses:
        "202":
          description: A job that is done when the repository is there.
          headers:
            Location:
              $ref: "#/components/headers/Location"
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Job"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "409":
          $ref: "#/components/responses/CannotCreate"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Make a new repository from one on another server
      operationId: importRepository
      tags:
      - Repositories
      parameters:
      - description: "Any unique text of up to 255 bytes. For a day, the same request\
          \ with this key is not made again, and gets its first answer."
        name: Idempotency-Key
        in: header
        schema:
          type: string
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/repositories/lookup:
    get:
      parameters:
      - name: relative_path
        in: query
        required: true
        schema:
          type: string
      - name: virtual_storage
        in: query
        schema:
          type: string
      responses:
        "200":
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Repository"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Find a repository by its name
      operationId: lookUpRepository
      tags:
      - Repositories
      description: Needs the scope `read`.
  /api/v1/repositories/rename:
    post:
      requestBody:
        content:
          application/json:
            example:
              from: team/app.git
              to: platform/app.git
            schema:
              $ref: "#/components/schemas/RenameRepository"
        required: true
      responses:
        "200":
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Repository"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/NameTaken"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Rename a repository that is known by its name
      operationId: renameRepository
      tags:
      - Repositories
      description: Needs the scope `admin`.
  /api/v1/repositories/replication-factor:
    post:
      requestBody:
        content:
          application/json:
            example:
              replication_factor: 3
              prefix: team/
            schema:
              $ref: "#/components/schemas/SetReplicationFactor"
        required: true
      responses:
        "202":
          description: A job that is done when every repository has the factor.
          headers:
            Location:
              $ref: "#/components/headers/Location"
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Job"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Change the replication factor of many repositories
      operationId: setReplicationFactor
      tags:
      - Cluster
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/repositories/restore:
    post:
      responses:
        "201":
          headers:
            Location:
              $ref: "#/components/headers/Location"
            ETag:
              $ref: "#/components/headers/ETag"
          description: The new repository.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Repository"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "409":
          $ref: "#/components/responses/NameTaken"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Make a new repository from a backup or a Git bundle
      operationId: restoreRepository
      tags:
      - Upkeep
      parameters:
      - required: true
        name: relative_path
        in: query
        schema:
          type: string
      - name: replication_factor
        in: query
        schema:
          type: integer
          format: int64
      - name: virtual_storage
        in: query
        schema:
          type: string
      requestBody:
        description: "A backup as it was downloaded, or the file that `git bundle\
          \ create <file> --all` wrote."
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
        required: true
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/repositories/{id}:
    get:
      responses:
        "200":
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Repository"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Read a repository
      operationId: getRepository
      tags:
      - Repositories
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs the scope `read`.
    patch:
      description: |-
        What is left out stays as it is. A `keep_around_mode` of null follows the installation's, and null removes a quota or an expiry.

        Needs the scope `admin`.
      requestBody:
        content:
          application/json:
            example:
              default_branch: trunk
            schema:
              $ref: "#/components/schemas/RepositoryChange"
        required: true
      responses:
        "200":
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Repository"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          description: "`already_exists`: Another repository has that name. `invalid_state`:\
            \ There is no such branch, or a node of an older version may be running."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 409
                code: already_exists
                retryable: false
                detail: "The cause, and the remedy."
        "412":
          $ref: "#/components/responses/Status412"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Rename a repository, or change its settings"
      operationId: updateRepository
      tags:
      - Repositories
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - name: If-Match
        in: header
        schema:
          type: string
    delete:
      responses:
        "202":
          description: "With `purge=true`: the job that removes it from every disk."
          headers:
            Location:
              $ref: "#/components/headers/Location"
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Job"
        "204":
          description: The repository is deleted.
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/OlderNode"
        "412":
          $ref: "#/components/responses/Status412"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Delete or purge a repository
      operationId: deleteRepository
      tags:
      - Repositories
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - name: If-Match
        in: header
        schema:
          type: string
      - description: "Remove it from every disk now, for good. The answer is then\
          \ a job."
        name: purge
        in: query
        schema:
          type: boolean
      description: Needs the scope `admin`.
  /api/v1/repositories/{id}/accept-dataloss:
    post:
      requestBody:
        content:
          application/json:
            example:
              node: a
              dry_run: true
            schema:
              $ref: "#/components/schemas/AcceptDatalossRequest"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Acceptance"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/WrongState"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Make one node's copy the truth, and list what that loses"
      operationId: acceptDataloss
      tags:
      - Cluster
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs the scope `admin`.
  /api/v1/repositories/{id}/archive:
    get:
      summary: Download a commit's files as an archive
      operationId: getArchive
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - description: "`tar.gz` by default, or `zip`."
        name: format
        in: query
        schema:
          type: string
      - description: Only this file or directory.
        name: path
        in: query
        schema:
          type: string
      - description: Put before each path. End it with a slash to make it a directory.
        name: prefix
        in: query
        schema:
          type: string
      - description: "A SHA, an abbreviation of 7 or more digits, `HEAD`, or the full\
          \ or short name of a ref. `HEAD` by default."
        name: rev
        in: query
        schema:
          type: string
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          description: "The archive, as `application/gzip` or `application/zip`."
          content:
            application/*:
              schema:
                type: string
                format: binary
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/backup:
    get:
      summary: "Download a repository, with its pins and their owners, as one file"
      operationId: backUpRepository
      tags:
      - Upkeep
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      responses:
        "200":
          description: A Git bundle.
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `admin`.
  /api/v1/repositories/{id}/blame:
    get:
      summary: List the commits that a file's lines come from
      operationId: getBlame
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: The file.
        required: true
        name: path
        in: query
        schema:
          type: string
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Ranges per page, at most 1,000. Without it, a page has as many\
          \ as fit in 16 MiB."
        name: limit
        in: query
        schema:
          type: integer
          format: int64
      - description: "A SHA, an abbreviation of 7 or more digits, `HEAD`, or the full\
          \ or short name of a ref. `HEAD` by default."
        name: rev
        in: query
        schema:
          type: string
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/BlameRange"
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
            Link:
              $ref: "#/components/headers/Link"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/blobs:
    post:
      responses:
        "201":
          description: The blob is stored.
          headers:
            Location:
              $ref: "#/components/headers/Location"
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/StoredBlob"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          description: "`idempotency_key_reused`: The key was used for another request."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 409
                code: idempotency_key_reused
                retryable: false
                detail: "The cause, and the remedy."
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Store a file, for a commit to name by its SHA"
      operationId: createBlob
      tags:
      - Writing
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "Any unique text of up to 255 bytes. For a day, the same request\
          \ with this key is not made again, and gets its first answer."
        name: Idempotency-Key
        in: header
        schema:
          type: string
      requestBody:
        description: "The file's bytes, whatever the `Content-Type` says."
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
        required: true
      description: Needs the scope `push`.
  /api/v1/repositories/{id}/blobs/{sha}:
    get:
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: The blob's full SHA.
        name: sha
        in: path
        required: true
        schema:
          type: string
      - name: If-Range
        in: header
        description: "Unless this is the blob's `ETag`, `Range` is ignored."
        schema:
          type: string
      - name: Range
        in: header
        description: "One range of bytes, as RFC 9110 has it. Several are answered\
          \ with the whole blob."
        schema:
          type: string
        example: bytes=0-1023
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          description: OK
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
        "206":
          description: The range.
          headers:
            Content-Range:
              description: "Which bytes these are, and the blob's size."
              schema:
                type: string
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "413":
          $ref: "#/components/responses/Status413"
        "416":
          description: "`range_not_satisfiable`: The range has none of the blob's\
            \ bytes."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 416
                code: range_not_satisfiable
                retryable: false
                detail: "The cause, and the remedy."
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Read a blob's bytes, or a range of them"
      operationId: getBlob
      tags:
      - Reading
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/branches:
    get:
      summary: "List branches, by name or by latest commit"
      operationId: listBranches
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - description: The revision that `ahead` and `behind` are counted against.
        name: compare_to
        in: query
        schema:
          type: string
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - description: Only those whose short name begins with this text.
        name: prefix
        in: query
        schema:
          type: string
      - description: "`name`, the default, or `latest`: by the committer's date, newest\
          \ first."
        name: sort
        in: query
        schema:
          type: string
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Branch"
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
            Link:
              $ref: "#/components/headers/Link"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/branches/{name}:
    get:
      summary: Read a branch
      operationId: getBranch
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: The short name. A slash may be written as `%2F`.
        x-multi-segment: true
        name: name
        in: path
        required: true
        schema:
          type: string
          pattern: .+
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - description: The revision that `ahead` and `behind` are counted against.
        name: compare_to
        in: query
        schema:
          type: string
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Branch"
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/changes:
    get:
      summary: List the files that differ between two commits
      operationId: listChanges
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: The new revision.
        required: true
        name: to
        in: query
        schema:
          type: string
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: The old revision. All zeros stand for an empty tree. By default
          it is the first parent of `to`.
        name: from
        in: query
        schema:
          type: string
      - description: "Compares lines without their white space, as `git diff -w` does."
        name: ignore_whitespace
        in: query
        schema:
          type: boolean
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - description: "Compares from the merge base of the two revisions, as `git diff\
          \ from...to` does."
        name: merge_base
        in: query
        schema:
          type: boolean
      - description: Adds each file's hunks.
        name: patch
        in: query
        schema:
          type: boolean
      - description: Only this file or directory. A renamed file is shown if its old
          or its new path matches.
        name: path
        in: query
        schema:
          type: string
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Change"
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
            Link:
              $ref: "#/components/headers/Link"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/commits:
    post:
      requestBody:
        content:
          application/json:
            example:
              branch: main
              message: Add a greeting
              author:
                name: Ada
                email: ada@example.com
              actions:
              - action: put
                path: docs/hello.txt
                content: Hello
            schema:
              $ref: "#/components/schemas/NewCommit"
        required: true
      responses:
        "201":
          description: The new commit.
          headers:
            Location:
              $ref: "#/components/headers/Location"
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Commit"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Denied"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/RefConflict"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Commit changes to files on a branch
      operationId: createCommit
      tags:
      - Writing
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "Any unique text of up to 255 bytes. For a day, the same request\
          \ with this key is not made again, and gets its first answer."
        name: Idempotency-Key
        in: header
        schema:
          type: string
      description: Needs the scope `push`.
    get:
      summary: "List commits, as `git log` orders and simplifies them"
      operationId: listCommits
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - description: "Only commits whose author's `Name <email>` contains this text,\
          \ in any case."
        name: author
        in: query
        schema:
          type: string
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: Follows only the first parent of a merge.
        name: first_parent
        in: query
        schema:
          type: boolean
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - description: Leaves out this revision and its ancestors.
        name: not
        in: query
        schema:
          type: string
      - description: Only commits that change this file or directory. Renames are
          not followed.
        name: path
        in: query
        schema:
          type: string
      - description: "Where to start: `HEAD` by default. A SHA, an abbreviation of\
          \ 7 or more digits, `HEAD`, or the full or short name of a ref."
        name: rev
        in: query
        schema:
          type: string
      - description: Ends the list at the first commit that was committed before this
          time.
        schema:
          format: date-time
        name: since
        in: query
      - description: Leaves out commits that were committed after this time.
        schema:
          format: date-time
        name: until
        in: query
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Commit"
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
            Link:
              $ref: "#/components/headers/Link"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/commits/{rev}:
    get:
      summary: Read a commit
      operationId: getCommit
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "A SHA, an abbreviation of 7 or more digits, `HEAD`, or the full\
          \ or short name of a ref."
        name: rev
        in: path
        required: true
        schema:
          type: string
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Commit"
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/commits/{rev}/files:
    get:
      responses:
        "200":
          headers:
            Holdfast-Entry-Type:
              $ref: "#/components/headers/Holdfast-Entry-Type"
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
            Link:
              $ref: "#/components/headers/Link"
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/TreeEntry"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: List a commit's root directory
      operationId: listRootDirectory
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "A SHA, an abbreviation of 7 or more digits, `HEAD`, or the full\
          \ or short name of a ref."
        name: rev
        in: path
        required: true
        schema:
          type: string
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: Gives each entry its `last_commit`.
        name: last_commit
        in: query
        schema:
          type: boolean
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - description: "Lists the subdirectories' content too, as `git ls-tree -r -t`\
          \ does."
        name: recursive
        in: query
        schema:
          type: boolean
      - $ref: "#/components/parameters/If-None-Match"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/commits/{rev}/files/{path}:
    get:
      description: |-
        With `recursive` or `last_commit`, even as `false`, the answer is always this list, and a file is a list of itself. A generated client should send one of them, and read bytes with `getBlob`. Without either, a file answers with its bytes, a symbolic link with its target, and a submodule with a line that names its commit.

        Needs the scope `read`.
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "A SHA, an abbreviation of 7 or more digits, `HEAD`, or the full\
          \ or short name of a ref."
        name: rev
        in: path
        required: true
        schema:
          type: string
      - name: path
        in: path
        required: true
        description: Its slashes may be percent-encoded.
        schema:
          type: string
        example: docs/README.md
        x-multi-segment: true
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: Gives each entry its `last_commit`.
        name: last_commit
        in: query
        schema:
          type: boolean
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - description: "Lists the subdirectories' content too, as `git ls-tree -r -t`\
          \ does."
        name: recursive
        in: query
        schema:
          type: boolean
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          headers:
            Holdfast-Entry-Type:
              $ref: "#/components/headers/Holdfast-Entry-Type"
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
            Link:
              $ref: "#/components/headers/Link"
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/TreeEntry"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "List a directory, or read a file"
      operationId: getFile
      tags:
      - Reading
  /api/v1/repositories/{id}/commits/{rev}/raw:
    get:
      responses:
        "200":
          description: OK
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Read a commit's bytes, as `git cat-file commit` prints them"
      operationId: getRawCommit
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "A SHA, an abbreviation of 7 or more digits, `HEAD`, or the full\
          \ or short name of a ref."
        name: rev
        in: path
        required: true
        schema:
          type: string
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - $ref: "#/components/parameters/If-None-Match"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/commits/{rev}/retained-by:
    get:
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Retainers"
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
            Link:
              $ref: "#/components/headers/Link"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          description: "`too_large`: The history does not fit in the node's memory."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 413
                code: too_large
                retryable: false
                detail: "The cause, and the remedy."
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Find the refs, pins and log entries that keep a commit, through its\
        \ descendants too"
      operationId: getRetainers
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "A SHA, an abbreviation of 7 or more digits, `HEAD`, or the full\
          \ or short name of a ref."
        name: rev
        in: path
        required: true
        schema:
          type: string
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items in each of the three lists: 1,000 by default, at most\
          \ 10,000."
        name: limit
        in: query
        schema:
          type: integer
          format: int64
      - $ref: "#/components/parameters/If-None-Match"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/compare:
    get:
      summary: "Compare two commits: merge base, ahead and behind, and the totals\
        \ of the changes"
      operationId: compare
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: The revision to merge into.
        required: true
        name: base
        in: query
        schema:
          type: string
      - description: The revision that has the changes.
        required: true
        name: head
        in: query
        schema:
          type: string
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - description: "Whether to count the changed files and lines, which takes a\
          \ diff. True by default."
        name: stats
        in: query
        schema:
          type: boolean
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Comparison"
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/diff:
    get:
      description: |-
        As `git diff --full-index` prints it. Binary files, and those over 2 MiB, are named but not shown.

        Needs the scope `read`.
      responses:
        "200":
          description: OK
          content:
            text/plain:
              schema:
                type: string
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          description: "`too_large`: The diff has over 10,000 files or 256 MiB. Narrow\
            \ it with `path`."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 413
                code: too_large
                retryable: false
                detail: "The cause, and the remedy."
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Read the unified diff between two commits
      operationId: getDiff
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: The old revision. All zeros stand for an empty tree.
        required: true
        name: from
        in: query
        schema:
          type: string
      - description: The new revision.
        required: true
        name: to
        in: query
        schema:
          type: string
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - description: "Lines of context: 3 by default."
        name: context
        in: query
        schema:
          type: integer
          format: int64
      - description: "Compares lines without their white space, as `git diff -w` does."
        name: ignore_whitespace
        in: query
        schema:
          type: boolean
      - description: "Compares from the merge base of the two revisions, as `git diff\
          \ from...to` does."
        name: merge_base
        in: query
        schema:
          type: boolean
      - description: Only this file or directory. A renamed file is shown if its old
          or its new path matches.
        name: path
        in: query
        schema:
          type: string
      - $ref: "#/components/parameters/If-None-Match"
  /api/v1/repositories/{id}/forks:
    post:
      requestBody:
        content:
          application/json:
            example:
              relative_path: ada/app.git
            schema:
              $ref: "#/components/schemas/NewFork"
        required: true
      responses:
        "201":
          description: The new fork.
          headers:
            Location:
              $ref: "#/components/headers/Location"
            ETag:
              $ref: "#/components/headers/ETag"
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Repository"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/CannotCreate"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Fork a repository
      operationId: forkRepository
      tags:
      - Repositories
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "Any unique text of up to 255 bytes. For a day, the same request\
          \ with this key is not made again, and gets its first answer."
        name: Idempotency-Key
        in: header
        schema:
          type: string
      description: Needs an `admin` token that is not limited to some repositories.
    get:
      summary: "List a repository's forks, oldest first"
      operationId: listForks
      tags:
      - Repositories
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Repository"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/housekeeping:
    post:
      requestBody:
        content:
          application/json:
            example:
              grace_seconds: 86400
            schema:
              $ref: "#/components/schemas/HousekeepingRequest"
        required: true
      responses:
        "202":
          description: A job that is done when every replica has run it.
          headers:
            Location:
              $ref: "#/components/headers/Location"
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Job"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Repack and prune every replica
      operationId: housekeep
      tags:
      - Upkeep
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs the scope `admin`.
  /api/v1/repositories/{id}/interdiff:
    get:
      summary: "List what changed between two versions of a branch, without what a\
        \ rebase brought in"
      operationId: getInterdiff
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "What that version was built on, or any later commit of the target\
          \ branch. Its merge base with the head counts."
        required: true
        name: new_base
        in: query
        schema:
          type: string
      - description: The new version.
        required: true
        name: new_head
        in: query
        schema:
          type: string
      - description: "What that version was built on, or any later commit of the target\
          \ branch. Its merge base with the head counts."
        required: true
        name: old_base
        in: query
        schema:
          type: string
      - description: The old version.
        required: true
        name: old_head
        in: query
        schema:
          type: string
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Compares lines without their white space, as `git diff -w` does."
        name: ignore_whitespace
        in: query
        schema:
          type: boolean
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - description: Adds each file's hunks.
        name: patch
        in: query
        schema:
          type: boolean
      - description: Only this file or directory. A renamed file is shown if its old
          or its new path matches.
        name: path
        in: query
        schema:
          type: string
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Change"
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
            Link:
              $ref: "#/components/headers/Link"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/losses:
    get:
      summary: List what each damaged replica that cannot be replaced has lost
      operationId: listLosses
      tags:
      - Cluster
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Loss"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/merges:
    post:
      requestBody:
        content:
          application/json:
            example:
              target: main
              source: topic
              author:
                name: Ada
                email: ada@example.com
            schema:
              $ref: "#/components/schemas/Merge"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/MergeResult"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Denied"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          description: "`merge_conflict`: See `conflicts`. `ref_conflict`: The target\
            \ is not as expected, or cannot be fast-forwarded. `invalid_state`: The\
            \ histories are unrelated, or there is nothing to pick or revert. `idempotency_key_reused`:\
            \ The key was used for another request."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 409
                code: merge_conflict
                retryable: false
                detail: "The cause, and the remedy."
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Merge, squash, rebase, fast-forward, cherry-pick or revert, or preview\
        \ that"
      description: |-
        A dry run needs the scope `read`, a merge `push`, and a merge with a pin `write`.

        Needs the scope `read`.
      operationId: merge
      tags:
      - Writing
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "Any unique text of up to 255 bytes. For a day, the same request\
          \ with this key is not made again, and gets its first answer."
        name: Idempotency-Key
        in: header
        schema:
          type: string
  /api/v1/repositories/{id}/objects/{sha}/retained-by:
    get:
      summary: "List the repositories that still store an object, with what keeps\
        \ it there"
      operationId: getObjectRetainers
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "The full ID of a blob, a tree, a commit or a tag."
        name: sha
        in: path
        required: true
        schema:
          type: string
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Searches the repository's whole fork network, deleted repositories\
          \ included."
        name: forks
        in: query
        schema:
          type: boolean
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/StoringRepository"
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Link:
              $ref: "#/components/headers/Link"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/pins:
    delete:
      description: |-
        A commit's ref goes with its last owner.

        Needs the scope `write`.
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - name: owner
        in: query
        required: true
        schema:
          type: string
      - name: sha
        in: query
        schema:
          type: string
      responses:
        "204":
          description: No Content
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          description: "`invalid_state`: The owner is a note, whose pins go with it."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 409
                code: invalid_state
                retryable: false
                detail: "The cause, and the remedy."
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Release an owner's pins: all, or one"
      operationId: releasePins
      tags:
      - Keep-around
    get:
      summary: "List a repository's pins, by SHA"
      operationId: listPins
      tags:
      - Keep-around
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - name: owner
        in: query
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/OwnedPin"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/pins/{sha}:
    get:
      summary: "Read one pin, with its owners"
      operationId: getPin
      tags:
      - Keep-around
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - name: sha
        in: path
        required: true
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/OwnedPin"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/pins/{sha}/owners:
    get:
      summary: "List all of a pin's owners, by name"
      operationId: listPinOwners
      tags:
      - Keep-around
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - name: sha
        in: path
        required: true
        schema:
          type: string
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Ownership"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/ref-changes:
    get:
      summary: "Read the history of refs, newest first"
      operationId: listRefChanges
      tags:
      - Refs
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: Gives each change its `kind`. A replica walks the history for
          that.
        name: kinds
        in: query
        schema:
          type: boolean
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - description: "A full ref name. Without it, all refs but the keep-around ones."
        name: ref
        in: query
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/ListedRefChange"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/ref-transactions:
    post:
      description: |-
        At most 10,000 updates, each of another ref. Keep-around refs cannot be named.

        Needs the scope `write`.
      requestBody:
        content:
          application/json:
            example:
              updates:
              - name: refs/heads/main
                old_sha: 1a410efbd13591db07496601ebc7a059dd55cfe9
                new_sha: 9fceb02d0ae598e95dc970b74767f19372d61af8
            schema:
              $ref: "#/components/schemas/RefTransaction"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RefTransactionResult"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Denied"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/RefConflict"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Change refs by compare-and-set: all of them, or none"
      operationId: updateRefs
      tags:
      - Refs
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "Any unique text of up to 255 bytes. For a day, the same request\
          \ with this key is not made again, and gets its first answer."
        name: Idempotency-Key
        in: header
        schema:
          type: string
  /api/v1/repositories/{id}/refs:
    get:
      summary: "List refs, by name"
      operationId: listRefs
      tags:
      - Refs
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - description: Such as `refs/heads/`. Keep-around refs are listed only if it
          begins with `refs/keep-around/`.
        name: prefix
        in: query
        schema:
          type: string
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Ref"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/replicas:
    get:
      summary: "List a repository's replicas, in the order in which they are primary"
      operationId: listReplicas
      tags:
      - Cluster
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Replica"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/rewind:
    post:
      requestBody:
        content:
          application/json:
            example:
              to: 2026-01-31T12:00:00Z
              actor: agent/7
              dry_run: true
            schema:
              $ref: "#/components/schemas/RewindRequest"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RewindResult"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Denied"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          description: "`invalid_state`: The ref log does not reach back that far.\
            \ `ref_conflict`: A ref moved meanwhile. `idempotency_key_reused`: The\
            \ key was used for another request."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 409
                code: invalid_state
                retryable: false
                detail: "The cause, and the remedy."
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Put refs back as they stood at a time, or undo one actor's changes"
      operationId: rewind
      tags:
      - Writing
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "Any unique text of up to 255 bytes. For a day, the same request\
          \ with this key is not made again, and gets its first answer."
        name: Idempotency-Key
        in: header
        schema:
          type: string
      description: Needs the scope `write`.
  /api/v1/repositories/{id}/rules:
    put:
      requestBody:
        content:
          application/json:
            example:
            - pattern: refs/heads/main
              deny:
              - force
              - delete
            schema:
              type: array
              items:
                $ref: "#/components/schemas/RuleInput"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Rule"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/OlderNode"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Replace all the rules of a repository
      operationId: putRules
      tags:
      - Policy
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs the scope `admin`.
    get:
      summary: Read the rules about who may change which ref
      operationId: getRules
      tags:
      - Policy
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Rule"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/search:
    get:
      summary: Find lines in a commit's text files
      operationId: search
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "The text to find within a line: at most 512 bytes."
        required: true
        name: q
        in: query
        schema:
          type: string
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: Whether letters match in either case.
        name: ignore_case
        in: query
        schema:
          type: boolean
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - description: Only this file or directory.
        name: path
        in: query
        schema:
          type: string
      - description: "Whether `q` is a regular expression, in RE2's syntax."
        name: regex
        in: query
        schema:
          type: boolean
      - description: "A SHA, an abbreviation of 7 or more digits, `HEAD`, or the full\
          \ or short name of a ref. `HEAD` by default."
        name: rev
        in: query
        schema:
          type: string
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/SearchHit"
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
            Link:
              $ref: "#/components/headers/Link"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/tags:
    post:
      requestBody:
        content:
          application/json:
            example:
              name: v1.0
              rev: main
            schema:
              $ref: "#/components/schemas/NewTag"
        required: true
      responses:
        "201":
          description: The new tag.
          headers:
            Location:
              $ref: "#/components/headers/Location"
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Tag"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Denied"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/RefConflict"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Tag a commit
      operationId: createTag
      tags:
      - Writing
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: "Any unique text of up to 255 bytes. For a day, the same request\
          \ with this key is not made again, and gets its first answer."
        name: Idempotency-Key
        in: header
        schema:
          type: string
      description: Needs the scope `push`.
    get:
      summary: "List tags, by name or by date"
      operationId: listTags
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      - description: Only those whose short name begins with this text.
        name: prefix
        in: query
        schema:
          type: string
      - description: "`name`, the default, or `latest`: newest first, by the tagger's\
          \ date, or the committer's for a lightweight tag."
        name: sort
        in: query
        schema:
          type: string
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Tag"
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
            Link:
              $ref: "#/components/headers/Link"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/tags/{name}:
    get:
      summary: Read a tag
      operationId: getTag
      tags:
      - Reading
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      - description: The short name. A slash may be written as `%2F`.
        x-multi-segment: true
        name: name
        in: path
        required: true
        schema:
          type: string
          pattern: .+
      - description: Resolves the names of refs as they stood at this time.
        schema:
          format: date-time
        name: at
        in: query
      - $ref: "#/components/parameters/If-None-Match"
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Tag"
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
            Holdfast-Commit:
              $ref: "#/components/headers/Holdfast-Commit"
        "304":
          $ref: "#/components/responses/NotModified"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          $ref: "#/components/responses/BeforeRefLog"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/repositories/{id}/undelete:
    post:
      requestBody:
        content:
          application/json:
            example:
              relative_path: team/app-restored.git
            schema:
              $ref: "#/components/schemas/UndeleteRequest"
        required: false
      responses:
        "200":
          headers:
            ETag:
              $ref: "#/components/headers/ETag"
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Repository"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          description: "`already_exists`: Another repository has that name. `invalid_state`:\
            \ It is not deleted, no disk has its last write, or a node of an older\
            \ version may be running."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 409
                code: already_exists
                retryable: false
                detail: "The cause, and the remedy."
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Bring a deleted repository back, with all that it had"
      operationId: undeleteRepository
      tags:
      - Repositories
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs the scope `admin`.
  /api/v1/repositories/{id}/verify:
    post:
      responses:
        "202":
          description: A job that is done when every replica has been checked.
          headers:
            Location:
              $ref: "#/components/headers/Location"
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Job"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Check the refs and objects of every replica, and repair"
      operationId: verifyRepository
      tags:
      - Cluster
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs the scope `admin`.
  /api/v1/revisions:
    get:
      summary: "Find the repositories that have a ref of this name, or a pin or a\
        \ recent ref change of this SHA"
      description: |-
        A page covers at most 2,000 repositories, so it may be empty and still lead to another.

        Needs the scope `read`.
      operationId: findRevision
      tags:
      - Refs
      parameters:
      - description: "A ref's full or short name, or a SHA of 7 or more digits."
        required: true
        name: rev
        in: query
        schema:
          type: string
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/RevisionMatch"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
  /api/v1/settings:
    patch:
      requestBody:
        content:
          application/json:
            example:
              keep_around_mode: retry
            schema:
              $ref: "#/components/schemas/SettingsChange"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/InstallationSettings"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "409":
          $ref: "#/components/responses/OlderNode"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Change the installation's settings: the keep-around mode and the push\
        \ check"
      operationId: updateSettings
      tags:
      - Policy
      description: Needs an `admin` token that is not limited to some repositories.
    get:
      summary: Read the installation's settings
      operationId: getSettings
      tags:
      - Policy
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/InstallationSettings"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/tokens:
    post:
      requestBody:
        content:
          application/json:
            example:
              name: ci
              scope: write
              repository_ids:
              - 1
            schema:
              $ref: "#/components/schemas/NewToken"
        required: true
      responses:
        "201":
          description: "The token, shown this once."
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/IssuedToken"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "409":
          $ref: "#/components/responses/OlderNode"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Issue a token
      operationId: createToken
      tags:
      - Tokens
      description: Needs an `admin` token that is not limited to some repositories.
    get:
      summary: "List the tokens, without their secrets"
      operationId: listTokens
      tags:
      - Tokens
      parameters:
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Token"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/tokens/current:
    get:
      summary: Tell what the token of this request may do
      operationId: getCurrentToken
      tags:
      - Tokens
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Caller"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs the scope `read`.
  /api/v1/tokens/{id}:
    delete:
      summary: Revoke a token
      operationId: revokeToken
      tags:
      - Tokens
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      responses:
        "204":
          description: No Content
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/webhooks:
    post:
      requestBody:
        content:
          application/json:
            example:
              url: https://ci.example.com/holdfast
              types:
              - refs_changed
            schema:
              $ref: "#/components/schemas/NewWebhook"
        required: true
      responses:
        "201":
          description: "The new webhook, and this once its secret."
          headers:
            Location:
              $ref: "#/components/headers/Location"
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Webhook"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "409":
          description: "`invalid_state`: There are 1,000 webhooks already."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 409
                code: invalid_state
                retryable: false
                detail: "The cause, and the remedy."
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Have events sent to a URL, from now on"
      operationId: createWebhook
      tags:
      - Webhooks
      description: Needs an `admin` token that is not limited to some repositories.
    get:
      summary: "List the webhooks, without their secrets"
      operationId: listWebhooks
      tags:
      - Webhooks
      parameters:
      - description: "Where to go on, from the `Link: rel=\"next\"` header of the\
          \ page before."
        name: cursor
        in: query
        schema:
          type: string
      - description: "Items per page: 100 by default, at most 1,000."
        schema:
          type: integer
          format: int64
          maximum: 1000
          minimum: 1
        name: limit
        in: query
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Webhook"
          headers:
            Link:
              $ref: "#/components/headers/Link"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/webhooks/{id}:
    patch:
      description: |-
        What is left out stays as it is. Null removes a filter.

        Needs an `admin` token that is not limited to some repositories.
      requestBody:
        content:
          application/json:
            example:
              paused: true
            schema:
              $ref: "#/components/schemas/WebhookChange"
        required: true
      summary: "Change, pause or resume a webhook, or renew its secret"
      operationId: updateWebhook
      tags:
      - Webhooks
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Webhook"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
    get:
      summary: Tell how a webhook is doing
      operationId: getWebhook
      tags:
      - Webhooks
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Webhook"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs an `admin` token that is not limited to some repositories.
    delete:
      summary: Delete a webhook
      operationId: deleteWebhook
      tags:
      - Webhooks
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      responses:
        "204":
          description: No Content
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/webhooks/{id}/redeliver:
    post:
      requestBody:
        content:
          application/json:
            example:
              from_event_id: 57
            schema:
              $ref: "#/components/schemas/Redelivery"
        required: true
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Webhook"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          description: "`invalid_state`: That event is older than `HOLDFAST_HISTORY`,\
            \ and has been dropped."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 409
                code: invalid_state
                retryable: false
                detail: "The cause, and the remedy."
        "413":
          $ref: "#/components/responses/Status413"
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: Send an event and all later ones again
      operationId: redeliverWebhook
      tags:
      - Webhooks
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs an `admin` token that is not limited to some repositories.
  /api/v1/webhooks/{id}/retry:
    post:
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Webhook"
        "400":
          $ref: "#/components/responses/Status400"
        "401":
          $ref: "#/components/responses/Status401"
        "403":
          $ref: "#/components/responses/Status403"
        "404":
          $ref: "#/components/responses/Status404"
        "409":
          description: "`invalid_state`: The webhook is paused or behind."
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
              example:
                status: 409
                code: invalid_state
                retryable: false
                detail: "The cause, and the remedy."
        "429":
          $ref: "#/components/responses/Status429"
        "500":
          $ref: "#/components/responses/Status500"
        "503":
          $ref: "#/components/responses/Status503"
        "504":
          $ref: "#/components/responses/Status504"
      summary: "Try a failing webhook now, instead of after its back-off"
      operationId: retryWebhook
      tags:
      - Webhooks
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          format: int64
      description: Needs an `admin` token that is not limited to some repositories.
components:
  parameters:
    If-None-Match:
      name: If-None-Match
      in: header
      description: The `ETag` of a copy that the client has.
      schema:
        type: string
  headers:
    ETag:
      description: This version's tag.
      schema:
        type: string
    Holdfast-Commit:
      description: The commit that was read.
      schema:
        type: string
    Holdfast-Entry-Type:
      description: What is at the path.
      schema:
        $ref: "#/components/schemas/EntryType"
    Link:
      description: "The next page, as `<url>; rel=\"next\"`. The last page has none."
      schema:
        type: string
    Location:
      description: Where to read it.
      schema:
        type: string
    Retry-After:
      description: Seconds to wait before trying again.
      schema:
        type: integer
  responses:
    BeforeRefLog:
      description: "`invalid_state`: `at` is further back than the ref log."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 409
            code: invalid_state
            retryable: false
            detail: "The cause, and the remedy."
    Denied:
      description: "`forbidden`: The token's scope is too weak. `ref_denied`: The\
        \ token's refs, a rule or the push check refuses the change of `ref`."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 403
            code: forbidden
            retryable: false
            detail: "The cause, and the remedy."
    OlderNode:
      description: "`invalid_state`: A node of an older version may be running, which\
        \ would not enforce this."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 409
            code: invalid_state
            retryable: false
            detail: "The cause, and the remedy."
    RefConflict:
      description: "`ref_conflict`: A ref is not as expected. See `ref` and `actual_sha`.\
        \ `idempotency_key_reused`: The key was used for another request."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 409
            code: ref_conflict
            retryable: false
            detail: "The cause, and the remedy."
    NotModified:
      description: The client's copy is still good.
    NameTaken:
      description: "`already_exists`: Another repository has that name."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 409
            code: already_exists
            retryable: false
            detail: "The cause, and the remedy."
    CannotCreate:
      description: "`already_exists`: Another repository has that name. `idempotency_key_reused`:\
        \ The key was used for another request. `invalid_state`: A node of an older\
        \ version may be running."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 409
            code: already_exists
            retryable: false
            detail: "The cause, and the remedy."
    WrongState:
      description: "`invalid_state`: Its state does not allow this."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 409
            code: invalid_state
            retryable: false
            detail: "The cause, and the remedy."
    Status400:
      description: "`invalid_argument`: The request is wrong, and changed nothing.\
        \ `field` says where."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 400
            code: invalid_argument
            retryable: false
            detail: "The cause, and the remedy."
    Status401:
      description: "`unauthenticated`: The token is missing, unknown, revoked or expired."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 401
            code: unauthenticated
            retryable: false
            detail: "The cause, and the remedy."
    Status403:
      description: "`forbidden`: The token's scope is too weak."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 403
            code: forbidden
            retryable: false
            detail: "The cause, and the remedy."
    Status404:
      description: "`repository_not_found`: The token can see no such repository.\
        \ `not_found`: Something else is not there."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 404
            code: repository_not_found
            retryable: false
            detail: "The cause, and the remedy."
    Status412:
      description: "`precondition_failed`: It has changed since it was read."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 412
            code: precondition_failed
            retryable: false
            detail: "The cause, and the remedy."
    Status413:
      description: "`too_large`: The request is past a limit, or its new objects would\
        \ pass the repository's quota."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 413
            code: too_large
            retryable: false
            detail: "The cause, and the remedy."
    Status429:
      description: "`resource_exhausted`: A node is overloaded, or its disk is full."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 429
            code: resource_exhausted
            retryable: true
            detail: "The cause, and the remedy."
      headers:
        Retry-After:
          $ref: "#/components/headers/Retry-After"
    Status500:
      description: "`corrupt`: The repository is damaged. `internal`: A fault in Holdfast."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 500
            code: corrupt
            retryable: false
            detail: "The cause, and the remedy."
    Status503:
      description: "`unavailable`: A node or a store cannot be reached. So it is with\
        \ `circuit_open`, `lease_held` and `lease_unavailable`."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 503
            code: unavailable
            retryable: true
            detail: "The cause, and the remedy."
      headers:
        Retry-After:
          $ref: "#/components/headers/Retry-After"
    Status504:
      description: "`timeout`: No answer came in time, so a write may or may not have\
        \ been made."
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
          example:
            status: 504
            code: timeout
            retryable: true
            detail: "The cause, and the remedy."
      headers:
        Retry-After:
          $ref: "#/components/headers/Retry-After"
  schemas:
    ErrorCode:
      type: string
      enum:
      - invalid_argument
      - unauthenticated
      - forbidden
      - ref_denied
      - repository_not_found
      - not_found
      - already_exists
      - ref_conflict
      - merge_conflict
      - idempotency_key_reused
      - invalid_state
      - dependents_found
      - precondition_failed
      - too_large
      - range_not_satisfiable
      - resource_exhausted
      - corrupt
      - internal
      - unavailable
      - circuit_open
      - lease_held
      - lease_unavailable
      - timeout
    KeepAroundRequest:
      type: object
      required:
      - repositories
      - shas
      properties:
        shas:
          type: array
          items:
            type:
            - string
            - "null"
          description: "Null, empty and all-zero SHAs are skipped."
        repositories:
          type: array
          items:
            $ref: "#/components/schemas/RepositoryRef"
        source:
          type:
          - string
          - "null"
          examples:
          - merge_request
        owner:
          type:
          - string
          - "null"
          examples:
          - merge_request/42
        expires_at:
          type:
          - string
          - "null"
          format: date-time
        from_repository_id:
          type:
          - integer
          - "null"
          format: int64
    Problem:
      type: object
      required:
      - status
      - code
      - retryable
      - detail
      description: "Every error, as RFC 9457 has it."
      properties:
        status:
          type: integer
        code:
          $ref: "#/components/schemas/ErrorCode"
        retryable:
          type: boolean
          description: Whether the same request may succeed later.
        detail:
          type: string
          description: "The cause and the remedy, for people."
        field:
          type: string
          description: The field or parameter that is wrong.
        ref:
          type: string
          description: The ref that could not be changed.
        actual_sha:
          type:
          - string
          - "null"
          description: "With `ref_conflict`: the ref's value, or null if there is\
            \ no such ref. With `merge_conflict`: the target's tip."
        conflicts:
          type: array
          items:
            $ref: "#/components/schemas/Conflict"
          description: "With `merge_conflict`: at most 1,000."
        unstored_blobs:
          type: object
          additionalProperties:
            type: string
          description: "With `merge_conflict`: the versions that only the merge has,\
            \ by SHA and in Base64, up to 4 MiB."
        resume_after:
          type: integer
          format: int64
          description: Where the event feed can be taken up again.
        dependents:
          type: array
          items:
            $ref: "#/components/schemas/Dependent"
          description: "With `dependents_found`: what to acknowledge, at most 100."
        imported:
          type: integer
          format: int64
          description: "From an import of notes: how many were stored before it failed."
        repository_ids:
          type: array
          items:
            type: integer
            format: int64
          description: "From forgetting a node: up to 100 repositories whose last\
            \ current copy it has."
        reason:
          type: string
          enum:
          - paused
          - contended
          description: "With `unavailable`: keep-around is paused, or other work on\
            \ the repository got in the way."
    AcceptDatalossRequest:
      type: object
      required:
      - node
      properties:
        node:
          type: string
          examples:
          - a
          description: The node whose copy is to be the truth.
        dry_run:
          type:
          - boolean
          - "null"
          description: Only tell what would change.
    Acceptance:
      type: object
      required:
      - dry_run
      - generation
      - copies
      - refs
      - ref_count
      - lost_pins
      - lost_pin_count
      - found_pins
      - found_pin_count
      description: "Each list holds at most 10,000 entries. The counts are complete."
      properties:
        dry_run:
          type: boolean
        generation:
          type: integer
          format: int64
          examples:
          - 12
          description: The repository's generation afterwards.
        copies:
          type: object
          additionalProperties:
            type: integer
            format: int64
          description: The generation on each reachable node that has a copy.
        refs:
          type: array
          items:
            $ref: "#/components/schemas/RefChange"
          description: From the catalog's value to the copy's. Null is no such ref.
        ref_count:
          type: integer
          format: int32
        lost_pins:
          type: array
          items:
            $ref: "#/components/schemas/OwnedPin"
          description: Pins whose commits the copy lacks.
        lost_pin_count:
          type: integer
          format: int32
        found_pins:
          type: array
          items:
            type: string
            pattern: "^[0-9a-f]{40}$"
          description: Commits that only the copy knew to be kept.
        found_pin_count:
          type: integer
          format: int32
    AdoptRepository:
      type: object
      required:
      - node
      - replica_path
      - relative_path
      properties:
        node:
          type: string
          examples:
          - a
          description: The node whose disk has the directory.
        replica_path:
          type: string
          examples:
          - '@holdfast/6b/86/1'
          description: "The directory, relative to the node's `repositories`."
        relative_path:
          type: string
          examples:
          - team/app.git
        replication_factor:
          type:
          - integer
          - "null"
          format: int64
          examples:
          - 3
    AdoptUntracked:
      type: object
      properties:
        prefix:
          type:
          - string
          - "null"
          description: "Adopts only below this directory, which is relative to the\
            \ node's `repositories`."
        replication_factor:
          type:
          - integer
          - "null"
          format: int64
          examples:
          - 3
        former_replicas:
          type:
          - boolean
          - "null"
          description: "Also adopts directories that were replicas, as is needed after\
            \ a lost database."
    AdoptedRepository:
      type: object
      required:
      - clone_url
      - created_at
      - default_branch
      - generation
      - id
      - relative_path
      - replica_path
      - replication_factor
      - size_bytes
      - stable_clone_url
      - virtual_storage
      - adoption
      properties:
        generation:
          type: integer
          format: int64
          examples:
          - 12
        replication_factor:
          type: integer
          format: int32
          examples:
          - 3
        stable_clone_url:
          type: string
          examples:
          - https://git.example.com/git/-/1.git
        replica_path:
          type: string
          examples:
          - '@holdfast/6b/86/1'
        default_branch:
          type: string
          examples:
          - main
        forked_from:
          type:
          - integer
          - "null"
          format: int64
        virtual_storage:
          type: string
          examples:
          - default
        keep_around_mode:
          anyOf:
          - $ref: "#/components/schemas/KeepAroundMode"
          - type: "null"
        pushed_at:
          type:
          - string
          - "null"
          format: date-time
        expires_at:
          type:
          - string
          - "null"
          format: date-time
        clone_url:
          type: string
          examples:
          - https://git.example.com/git/default/team/app.git
        size_bytes:
          type: integer
          format: int64
        created_at:
          type: string
          format: date-time
        quota_bytes:
          type:
          - integer
          - "null"
          format: int64
        relative_path:
          type: string
          examples:
          - team/app.git
        id:
          type: integer
          format: int64
          examples:
          - 1
        adoption:
          $ref: "#/components/schemas/AdoptionReport"
    AdoptionReport:
      type: object
      required:
      - refs
      - pins
      - unreachable_objects
      - incomplete_objects
      - set_aside_in
      - set_aside
      - remarks
      properties:
        refs:
          type: integer
          format: int32
        pins:
          type: integer
          format: int32
        unreachable_objects:
          type: integer
          format: int32
        incomplete_objects:
          type: integer
          format: int32
        set_aside_in:
          type: string
        set_aside:
          type: array
          items:
            type: string
        remarks:
          type: array
          items:
            type: string
    Arguments:
      type: object
      properties:
        keys:
          type: array
          items:
            type: string
        from:
          type: string
        to:
          type: string
        column:
          type: string
        parent_table:
          type: string
        parent_column:
          type: string
        "on":
          type: object
          additionalProperties:
            type: string
    Batch:
      type: object
      required:
      - id
      - pass
      - state
      - through
      - rows_total
      - rows_done
      - rows_changed
      - attempts
      properties:
        id:
          type: integer
          format: int64
          examples:
          - 1
        pass:
          type: integer
          format: int32
        state:
          $ref: "#/components/schemas/BatchState"
        after:
          type:
          - array
          - "null"
          items:
            type: string
        through:
          type: array
          items:
            type: string
        done_through:
          type:
          - array
          - "null"
          items:
            type: string
        rows_total:
          type: integer
          format: int64
        rows_done:
          type: integer
          format: int64
        rows_changed:
          type: integer
          format: int64
        attempts:
          type: integer
          format: int32
        last_error:
          type:
          - string
          - "null"
        split_from:
          type:
          - integer
          - "null"
          format: int64
        finished_at:
          type:
          - string
          - "null"
          format: date-time
    BatchState:
      type: string
      enum:
      - pending
      - done
      - failed
    BlameRange:
      type: object
      required:
      - start
      - lines
      - commit
      - old_path
      - encoded_old_path
      - old_start
      properties:
        start:
          type: integer
          format: int32
          description: "The number of the first line, counted from 1."
        lines:
          type: integer
          format: int32
          description: How many lines the range has.
        commit:
          $ref: "#/components/schemas/Commit"
        old_path:
          type: string
          description: The file's path in that commit. Bytes that are not UTF-8 show
            as U+FFFD.
        encoded_old_path:
          type: string
          description: "The path's exact bytes, percent-encoded, to put into a URL."
        old_start:
          type: integer
          format: int32
          description: The number of the first line in that commit.
    Branch:
      type: object
      required:
      - name
      - sha
      properties:
        name:
          type: string
          description: Without `refs/heads/`.
        sha:
          type: string
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
        commit:
          description: "Null only if the branch is read with `at`, and its commit\
            \ has been pruned since."
          anyOf:
          - $ref: "#/components/schemas/Commit"
          - type: "null"
        ahead:
          type:
          - integer
          - "null"
          format: int32
          description: How many commits the branch has that `compare_to` lacks. Null
            without `compare_to`.
        behind:
          type:
          - integer
          - "null"
          format: int32
          description: How many commits `compare_to` has that the branch lacks. Null
            without `compare_to`.
    Caller:
      type: object
      required:
      - name
      - scope
      properties:
        name:
          type: string
        scope:
          $ref: "#/components/schemas/Scope"
        repository_ids:
          type:
          - array
          - "null"
          uniqueItems: true
          items:
            type: integer
            format: int64
        refs:
          type:
          - array
          - "null"
          items:
            type: string
    Cause:
      type: string
      enum:
      - unavailable
      - timeout
      - resource_exhausted
      - circuit_open
      - lease_held
      - lease_unavailable
      - contended
      - paused
      - corrupt
      - refused
    Change:
      type: object
      required:
      - path
      - encoded_path
      - status
      - binary
      - patch_truncated
      - conflicted
      properties:
        path:
          type: string
          description: "The new path, or that of a deleted file. Bytes that are not\
            \ UTF-8 show as U+FFFD."
        encoded_path:
          type: string
          description: "The path's exact bytes, percent-encoded, to put into a URL."
        old_path:
          type:
          - string
          - "null"
          description: Null for an added file. Bytes that are not UTF-8 show as U+FFFD.
        encoded_old_path:
          type:
          - string
          - "null"
          description: "The path's exact bytes, percent-encoded, to put into a URL."
        status:
          $ref: "#/components/schemas/ChangeStatus"
        additions:
          type:
          - integer
          - "null"
          format: int64
          description: "In lines. It is 0 for a binary file, and null for a text file\
            \ that is too large to compare."
        deletions:
          type:
          - integer
          - "null"
          format: int64
          description: "In lines. It is 0 for a binary file, and null for a text file\
            \ that is too large to compare."
        binary:
          type: boolean
        old_mode:
          type:
          - string
          - "null"
          description: "Git's mode, in octal. Null for an added file."
        new_mode:
          type:
          - string
          - "null"
          description: Null for a deleted file.
        old_sha:
          type:
          - string
          - "null"
          examples:
          - 1a410efbd13591db07496601ebc7a059dd55cfe9
          pattern: "^[0-9a-f]{40}$"
          description: "Of the blob, or of a submodule's commit. Null for an added\
            \ file."
        new_sha:
          type:
          - string
          - "null"
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
          description: Null for a deleted file.
        patch:
          type:
          - string
          - "null"
          description: "The hunks, from the first `@@`. Null unless asked for, and\
            \ for a binary or too large file. Bytes that are not UTF-8 show as U+FFFD."
        patch_truncated:
          type: boolean
          description: "Whether the patch was cut, or left out because the file is\
            \ too large."
        conflicted:
          type: boolean
          description: "In an interdiff: whether the old version of the file conflicts\
            \ with the new base."
    ChangeKind:
      type: string
      enum:
      - create
      - update
      - force
      - delete
    ChangeStatus:
      type: string
      enum:
      - added
      - deleted
      - modified
      - renamed
      - type_changed
    ChangedRef:
      type: object
      required:
      - name
      - actor
      properties:
        name:
          type: string
        old_sha:
          type:
          - string
          - "null"
          examples:
          - 1a410efbd13591db07496601ebc7a059dd55cfe9
        new_sha:
          type:
          - string
          - "null"
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
        actor:
          type: string
          examples:
          - ci
    Circuit:
      type: string
      enum:
      - closed
      - open
      - half_open
    Commit:
      type: object
      required:
      - sha
      - parents
      - tree
      - author
      - committer
      - message
      - truncated
      properties:
        sha:
          type: string
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
        parents:
          type: array
          items:
            type: string
            pattern: "^[0-9a-f]{40}$"
        tree:
          type: string
          examples:
          - 4b825dc642cb6eb9a060e54bf8d69288fbee4904
          pattern: "^[0-9a-f]{40}$"
        author:
          $ref: "#/components/schemas/Signature"
        committer:
          $ref: "#/components/schemas/Signature"
        message:
          type: string
        signature:
          type:
          - string
          - "null"
          description: "The OpenPGP, SSH or X.509 signature, unverified. Null if the\
            \ commit is not signed."
        signed_payload:
          type:
          - string
          - "null"
          description: "The exact bytes that were signed, in Base64. Null if the commit\
            \ is not signed, or if they are over 256 KiB."
        truncated:
          type: boolean
          description: "Whether any field was cut or left out for its size. `GET …\
            /commits/{rev}/raw` has all of it."
    Comparison:
      type: object
      required:
      - base_sha
      - head_sha
      - ahead
      - behind
      properties:
        base_sha:
          type: string
          pattern: "^[0-9a-f]{40}$"
        head_sha:
          type: string
          pattern: "^[0-9a-f]{40}$"
        merge_base:
          type:
          - string
          - "null"
          pattern: "^[0-9a-f]{40}$"
          description: The one that `git merge-base` prints. Null if the histories
            are unrelated.
        ahead:
          type: integer
          format: int32
          description: How many commits `head` has that `base` lacks.
        behind:
          type: integer
          format: int32
          description: How many commits `base` has that `head` lacks.
        files_changed:
          type:
          - integer
          - "null"
          format: int32
          description: "From the merge base to `head`, or from an empty tree if there\
            \ is none. Null with `stats=false`, and past a diff's limits."
        additions:
          type:
          - integer
          - "null"
          format: int64
          description: "From the merge base to `head`, or from an empty tree if there\
            \ is none. Null with `stats=false`, and past a diff's limits."
        deletions:
          type:
          - integer
          - "null"
          format: int64
          description: "From the merge base to `head`, or from an empty tree if there\
            \ is none. Null with `stats=false`, and past a diff's limits."
    Conflict:
      type: object
      required:
      - path
      - encoded_path
      - kind
      properties:
        path:
          type: string
          description: Bytes that are not UTF-8 show as U+FFFD.
        encoded_path:
          type: string
          description: "The path's exact bytes, percent-encoded, to put into a URL."
        kind:
          $ref: "#/components/schemas/ConflictKind"
        base_sha:
          type:
          - string
          - "null"
          pattern: "^[0-9a-f]{40}$"
          description: "The file in the merge base, or null if it has none. With several\
            \ merge bases it may be a merge of their files."
        ours_sha:
          type:
          - string
          - "null"
          pattern: "^[0-9a-f]{40}$"
          description: "The file in the target, or null if it has none."
        theirs_sha:
          type:
          - string
          - "null"
          pattern: "^[0-9a-f]{40}$"
          description: "The file in the source, or null if it has none."
        ours_old_sha:
          type:
          - string
          - "null"
          pattern: "^[0-9a-f]{40}$"
          description: "If the source renamed a file onto one of the target's, the\
            \ target's version of the renamed file."
        theirs_old_sha:
          type:
          - string
          - "null"
          pattern: "^[0-9a-f]{40}$"
          description: "If the target renamed a file onto one of the source's, the\
            \ source's version of the renamed file."
        occupant_sha:
          type:
          - string
          - "null"
          pattern: "^[0-9a-f]{40}$"
          description: "If the path ends in `~ours` or `~theirs`, identifies what\
            \ the merge has at the path without that ending. It is only for `expected_conflicts`\
            \ to compare."
    ConflictKind:
      type: string
      enum:
      - content
      - add_add
      - directory_file
      - type
      - rename_rename
      - rename_delete
      - modify_delete
      - binary
      - submodule
      - mode
    Count:
      type: object
      required:
      - kind
      - state
      - count
      properties:
        kind:
          type: string
        state:
          $ref: "#/components/schemas/JobState"
        reason:
          anyOf:
          - $ref: "#/components/schemas/Cause"
          - type: "null"
        count:
          type: integer
          format: int64
    CreateRepository:
      type: object
      required:
      - relative_path
      properties:
        relative_path:
          type: string
          examples:
          - team/app.git
        virtual_storage:
          type:
          - string
          - "null"
          examples:
          - default
        default_branch:
          type:
          - string
          - "null"
          examples:
          - main
          description: "If left out, the first branch that is pushed."
        replication_factor:
          type:
          - integer
          - "null"
          format: int64
          examples:
          - 3
    Dependent:
      type: object
      required:
      - name
      - kind
      properties:
        name:
          type: string
        kind:
          type: string
    EntryType:
      type: string
      enum:
      - file
      - directory
      - symlink
      - submodule
    Event:
      type: object
      required:
      - id
      - type
      - repository_id
      - at
      - actor
      properties:
        id:
          type: integer
          format: int64
          examples:
          - 1
        type:
          $ref: "#/components/schemas/EventType"
        repository_id:
          type: integer
          format: int64
          examples:
          - 1
        at:
          type: string
          format: date-time
        actor:
          type: string
          examples:
          - ci
          description: "The name of the token that made the change, or of the part\
            \ of Holdfast that did."
        virtual_storage:
          type: string
          examples:
          - default
          description: For the `repository_` types.
        relative_path:
          type: string
          examples:
          - team/app.git
          description: "For the `repository_` types. After a rename, the new path."
        default_branch:
          type: string
          examples:
          - main
          description: "For `default_branch_changed`: the new default branch."
        from:
          type: string
          description: "For `repository_renamed`, the old path. For `default_branch_changed`,\
            \ the old branch."
        fork_id:
          type: integer
          format: int64
          description: "For `repository_forked`: the new fork, which also has a `repository_created`."
        generation:
          type: integer
          format: int64
          examples:
          - 12
          description: For `refs_changed` and the `pins_` types.
        changes:
          type: array
          items:
            $ref: "#/components/schemas/ChangedRef"
          description: For `refs_changed`.
        shas:
          type: array
          items:
            type: string
          description: For the `pins_` types.
        job_id:
          type: integer
          format: int64
          description: For `job_dead`.
        kind:
          type: string
          description: "For `job_dead`: the job's kind."
        reason:
          type: string
          description: "For `job_dead`: the cause of its last failure."
    EventType:
      type: string
      enum:
      - repository_created
      - repository_renamed
      - repository_deleted
      - repository_undeleted
      - repository_forked
      - default_branch_changed
      - refs_changed
      - pins_kept
      - pins_released
      - job_dead
    ExpectedConflict:
      type: object
      properties:
        path:
          type:
          - string
          - "null"
        encoded_path:
          type:
          - string
          - "null"
        kind:
          type:
          - string
          - "null"
          description: Not compared.
        base_sha:
          type:
          - string
          - "null"
          description: Not compared.
        ours_sha:
          type:
          - string
          - "null"
        theirs_sha:
          type:
          - string
          - "null"
        ours_old_sha:
          type:
          - string
          - "null"
        theirs_old_sha:
          type:
          - string
          - "null"
        occupant_sha:
          type:
          - string
          - "null"
    FileAction:
      type: object
      required:
      - action
      properties:
        action:
          type: string
          enum:
          - put
          - move
          - delete
        path:
          type:
          - string
          - "null"
          description: "From the root, such as `docs/a.txt`. A move or a delete may\
            \ name a directory."
        encoded_path:
          type:
          - string
          - "null"
          description: "Instead of `path`: its exact bytes, percent-encoded."
        from:
          type:
          - string
          - "null"
          description: What a move takes away.
        encoded_from:
          type:
          - string
          - "null"
          description: "Instead of `from`: its exact bytes, percent-encoded."
        content:
          type:
          - string
          - "null"
          description: "What a put stores, exactly as it is sent. For a symbolic link,\
            \ its target."
        encoding:
          type:
          - string
          - "null"
          description: "Of `content`: `text`, the default, or `base64`."
        blob_sha:
          type:
          - string
          - "null"
          description: "Instead of `content`: a stored blob. With the mode `160000`,\
            \ the submodule's commit."
        mode:
          type:
          - string
          - "null"
          examples:
          - "100644"
          description: "`100644`, `100755`, `120000` or `160000`. If left out, a file\
            \ keeps its mode, and a new one gets `100644`."
    ForeignId:
      oneOf:
      - type: string
      - type: integer
        format: int64
      description: Text of up to 255 bytes. A whole number is taken as its digits.
    HealthCheck:
      type: object
      required:
      - name
      - up
      properties:
        name:
          type: string
          description: "`postgresql_writes`, `redis` or `disk_writes`."
        up:
          type: boolean
        detail:
          type:
          - string
          - "null"
          description: Why it is down. Shown only to an unlimited admin.
    Hold:
      type: object
      required:
      - signal
      - detail
      properties:
        signal:
          type: string
        detail:
          type: string
    HousekeepingRequest:
      type: object
      properties:
        grace_seconds:
          type:
          - integer
          - "null"
          format: int64
          description: The grace period for this one run. 0 prunes all that is unreachable.
    ImportError:
      type: object
      required:
      - line
      - detail
      properties:
        line:
          type: integer
          format: int64
          description: "Where the note begins, counted from 1."
        item:
          type: integer
          format: int64
          description: "Which note it is, counted from 1, unless the file has one\
            \ a line."
        detail:
          type: string
    ImportReport:
      type: object
      required:
      - imported
      - skipped
      - failed
      - errors
      properties:
        imported:
          type: integer
          format: int64
        skipped:
          type: integer
          format: int64
        failed:
          type: integer
          format: int64
        errors:
          type: array
          items:
            $ref: "#/components/schemas/ImportError"
    ImportRepository:
      type: object
      required:
      - relative_path
      - url
      properties:
        relative_path:
          type: string
          examples:
          - team/app.git
        url:
          type: string
          description: "An `http` or `https` URL, as `git clone` takes it."
        username:
          type:
          - string
          - "null"
        password:
          type:
          - string
          - "null"
          format: password
          description: Or a token. It is forgotten when the job is done or dead.
        virtual_storage:
          type:
          - string
          - "null"
          examples:
          - default
        replication_factor:
          type:
          - integer
          - "null"
          format: int64
          examples:
          - 3
    ImportedNote:
      type: object
      required:
      - noteable
      - author
      - body
      properties:
        noteable:
          $ref: "#/components/schemas/NewNoteable"
        project_id:
          type:
          - integer
          - "null"
          format: int64
        namespace_id:
          type:
          - integer
          - "null"
          format: int64
        organization_id:
          type:
          - integer
          - "null"
          format: int64
        author:
          type: string
        body:
          type: string
        discussion_id:
          anyOf:
          - $ref: "#/components/schemas/ForeignId"
          - type: "null"
        position:
          anyOf:
          - $ref: "#/components/schemas/NewPosition"
          - type: "null"
        external_id:
          anyOf:
          - $ref: "#/components/schemas/ForeignId"
          - type: "null"
        created_at:
          type:
          - string
          - "null"
          format: date-time
        updated_at:
          type:
          - string
          - "null"
          format: date-time
        resolved_at:
          type:
          - string
          - "null"
          format: date-time
    InstallationSettings:
      type: object
      required:
      - keep_around_mode
      properties:
        keep_around_mode:
          $ref: "#/components/schemas/KeepAroundMode"
        mode_before_pause:
          $ref: "#/components/schemas/KeepAroundMode"
          description: "While keep-around is paused, the mode that it had before."
        push_check_url:
          type:
          - string
          - "null"
          description: "Shown only to an unlimited admin, because it may hold a secret."
        push_check_secret:
          type: string
          description: Signs the requests to the push check. Shown only in the answer
            that makes it.
    IssuedToken:
      type: object
      required:
      - id
      - token
      - name
      - scope
      - created_at
      properties:
        id:
          type: integer
          format: int64
          examples:
          - 1
        token:
          type: string
        name:
          type: string
        scope:
          $ref: "#/components/schemas/Scope"
        repository_ids:
          type:
          - array
          - "null"
          items:
            type: integer
            format: int64
        refs:
          type:
          - array
          - "null"
          items:
            type: string
        created_at:
          type: string
          format: date-time
        expires_at:
          type:
          - string
          - "null"
          format: date-time
    Job:
      type: object
      required:
      - id
      - kind
      - repository_id
      - arguments
      - state
      - attempts
      - run_at
      - created_at
      properties:
        id:
          type: integer
          format: int64
          examples:
          - 1
        kind:
          type: string
        repository_id:
          type: integer
          format: int64
          examples:
          - 1
        node:
          type:
          - string
          - "null"
          examples:
          - a
        arguments:
          type: object
          additionalProperties: {}
        state:
          $ref: "#/components/schemas/JobState"
        attempts:
          type: integer
          format: int32
        reason:
          anyOf:
          - $ref: "#/components/schemas/Cause"
          - type: "null"
        last_error:
          type:
          - string
          - "null"
        progress:
          anyOf:
          - $ref: "#/components/schemas/JobProgress"
          - type: "null"
        run_at:
          type: string
          format: date-time
        created_at:
          type: string
          format: date-time
        request_id:
          type:
          - string
          - "null"
    JobFilter:
      type: object
      properties:
        state:
          type:
          - string
          - "null"
        kind:
          type:
          - string
          - "null"
        reason:
          type:
          - string
          - "null"
        repository_id:
          type:
          - integer
          - "null"
          format: int64
          examples:
          - 1
    JobProgress:
      type: object
      required:
      - step
      - done
      properties:
        step:
          type: string
        done:
          type: integer
          format: int64
        total:
          type:
          - integer
          - "null"
          format: int64
    JobState:
      type: string
      enum:
      - pending
      - running
      - done
      - dead
    KeepAroundMode:
      type: string
      enum:
      - retry
      - once
      - paused
    KeepAroundReply:
      type: object
      required:
      - results
      - unwritten_shas
      properties:
        results:
          type: array
          items:
            $ref: "#/components/schemas/KeepAroundResult"
        unwritten_shas:
          type: array
          items:
            type: string
            pattern: "^[0-9a-f]{40}$"
    KeepAroundResult:
      type: object
      required:
      - sha
      - outcome
      properties:
        repository_id:
          type:
          - integer
          - "null"
          format: int64
          examples:
          - 1
        relative_path:
          type: string
          examples:
          - team/app.git
        sha:
          type: string
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
        outcome:
          $ref: "#/components/schemas/Outcome"
        reason:
          $ref: "#/components/schemas/Cause"
        job_id:
          type: integer
          format: int64
    Kind:
      type: string
      enum:
      - single_sharding_key
      - copy_column
      - backfill_from_parent
    ListedRefChange:
      type: object
      required:
      - actor
      - at
      - generation
      - name
      - step
      properties:
        generation:
          type: integer
          format: int64
          examples:
          - 12
        actor:
          type: string
          examples:
          - ci
        at:
          type: string
          format: date-time
        new_sha:
          type:
          - string
          - "null"
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
        name:
          type: string
        step:
          type: integer
          format: int32
        old_sha:
          type:
          - string
          - "null"
          examples:
          - 1a410efbd13591db07496601ebc7a059dd55cfe9
          pattern: "^[0-9a-f]{40}$"
        kind:
          $ref: "#/components/schemas/ChangeKind"
          description: "Given with `kinds=true`, unless the new commit has been pruned\
            \ or no replica can be read."
    ListedRepository:
      type: object
      required:
      - clone_url
      - created_at
      - default_branch
      - generation
      - id
      - relative_path
      - replica_path
      - replication_factor
      - size_bytes
      - stable_clone_url
      - virtual_storage
      properties:
        generation:
          type: integer
          format: int64
          examples:
          - 12
        replication_factor:
          type: integer
          format: int32
          examples:
          - 3
        stable_clone_url:
          type: string
          examples:
          - https://git.example.com/git/-/1.git
        replica_path:
          type: string
          examples:
          - '@holdfast/6b/86/1'
        default_branch:
          type: string
          examples:
          - main
        forked_from:
          type:
          - integer
          - "null"
          format: int64
        virtual_storage:
          type: string
          examples:
          - default
        keep_around_mode:
          anyOf:
          - $ref: "#/components/schemas/KeepAroundMode"
          - type: "null"
        pushed_at:
          type:
          - string
          - "null"
          format: date-time
        expires_at:
          type:
          - string
          - "null"
          format: date-time
        clone_url:
          type: string
          examples:
          - https://git.example.com/git/default/team/app.git
        size_bytes:
          type: integer
          format: int64
        created_at:
          type: string
          format: date-time
        quota_bytes:
          type:
          - integer
          - "null"
          format: int64
        relative_path:
          type: string
          examples:
          - team/app.git
        id:
          type: integer
          format: int64
          examples:
          - 1
        deleted_at:
          type: string
          format: date-time
        remove_at:
          type: string
          format: date-time
    Loss:
      type: object
      required:
      - node
      - objects
      - object_count
      - refs
      - ref_count
      - pins
      - pin_count
      description: "A page holds up to 10,000 entries of each list. The counts are\
        \ complete."
      properties:
        node:
          type: string
          examples:
          - a
        objects:
          type: array
          items:
            type: string
            pattern: "^[0-9a-f]{40}$"
          description: "The objects that cannot be read, of those that refs and pins\
            \ reach directly or through sound objects."
        object_count:
          type: integer
          format: int32
        refs:
          type: array
          items:
            type: string
          description: The refs whose history is incomplete.
        ref_count:
          type: integer
          format: int32
        pins:
          type: array
          items:
            type: string
            pattern: "^[0-9a-f]{40}$"
          description: The pinned commits whose history is incomplete.
        pin_count:
          type: integer
          format: int32
    Merge:
      type: object
      required:
      - target
      - source
      properties:
        target:
          type: string
          description: The branch to merge into. A dry run takes any revision.
        source:
          type: string
          examples:
          - merge_request
          description: "A SHA, an abbreviation of 7 or more digits, `HEAD`, or the\
            \ full or short name of a ref."
        source_repository_id:
          type:
          - integer
          - "null"
          format: int64
          description: "The repository that has the source, such as a fork."
        method:
          type:
          - string
          - "null"
          enum:
          - merge
          - squash
          - rebase
          - fast_forward
          - cherry_pick
          - revert
          description: '`merge` by default.'
        mainline:
          type:
          - integer
          - "null"
          format: int32
          description: "To cherry-pick or revert a merge commit: the parent to compare\
            \ it with, from 1."
        expected_sha:
          type:
          - string
          - "null"
          description: Where the target must be.
        message:
          type:
          - string
          - "null"
          description: Has a default. A rebase and a fast-forward do not use it.
        author:
          description: Needed where a commit is made. A rebase and a cherry-pick keep
            their commits' authors.
          anyOf:
          - $ref: "#/components/schemas/Person"
          - type: "null"
        committer:
          description: "The author, if left out."
          anyOf:
          - $ref: "#/components/schemas/Person"
          - type: "null"
        dry_run:
          type:
          - boolean
          - "null"
          description: "Gives the tree or the conflicts, and changes nothing."
        resolutions:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/FileAction"
          description: Actions for the paths that have conflicts.
        expected_conflicts:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/ExpectedConflict"
          description: "The conflicts that the resolutions are for, as a 409 gave\
            \ them. No other is resolved."
        pin:
          anyOf:
          - $ref: "#/components/schemas/ResultPin"
          - type: "null"
    MergeResult:
      type: object
      required:
      - tree
      - up_to_date
      properties:
        sha:
          type:
          - string
          - "null"
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
          description: The target's new tip. Null in a dry run.
        tree:
          type: string
          examples:
          - 4b825dc642cb6eb9a060e54bf8d69288fbee4904
          pattern: "^[0-9a-f]{40}$"
          description: The tree of the target's new tip.
        merge_base:
          type:
          - string
          - "null"
          pattern: "^[0-9a-f]{40}$"
          description: "The merge base. For a cherry-pick it is the commit's parent,\
            \ or null if it has none. For a revert it is the commit."
        up_to_date:
          type: boolean
          description: "Whether the target has the source's changes already, and so\
            \ stays where it is."
    Migration:
      type: object
      required:
      - id
      - database
      - schema
      - table
      - kind
      - arguments
      - state
      - steps
      - progress
      - rows_changed
      - rows_unmatched
      - warnings
      - guarded
      - tightening
      - batch_size
      - sub_batch_size
      - max_sub_batch_size
      - pause_ms
      - statement_timeout_ms
      - limits
      - created_at
      properties:
        id:
          type: integer
          format: int64
          examples:
          - 1
        database:
          type: string
        schema:
          type: string
        table:
          type: string
        kind:
          $ref: "#/components/schemas/Kind"
        arguments:
          $ref: "#/components/schemas/Arguments"
        state:
          $ref: "#/components/schemas/State"
        step:
          description: The step that is running or comes next.
          anyOf:
          - $ref: "#/components/schemas/Step"
          - type: "null"
        steps:
          type: array
          items:
            $ref: "#/components/schemas/Step"
          description: "All steps that are left, in order."
        node:
          type:
          - string
          - "null"
          examples:
          - a
          description: The node that is working on it now.
        progress:
          type: number
          format: double
          description: From 0 to 1.
        rows_total:
          type:
          - integer
          - "null"
          format: int64
          description: The rows that needed the change when the index was built.
        rows_changed:
          type: integer
          format: int64
        rows_unmatched:
          type: integer
          format: int64
        eta_seconds:
          type:
          - integer
          - "null"
          format: int64
        hold:
          anyOf:
          - $ref: "#/components/schemas/Hold"
          - type: "null"
        warnings:
          type: array
          items:
            $ref: "#/components/schemas/Hold"
          description: "The signals that cannot be read, and why."
        last_error:
          type:
          - string
          - "null"
        last_error_at:
          type:
          - string
          - "null"
          format: date-time
        guarded:
          type: boolean
          description: Whether the guard trigger is in place.
        tightening:
          $ref: "#/components/schemas/Tightening"
        batch_size:
          type: integer
          format: int32
        sub_batch_size:
          type: integer
          format: int32
          description: As it has tuned itself.
        max_sub_batch_size:
          type: integer
          format: int32
        pause_ms:
          type: integer
          format: int32
        statement_timeout_ms:
          type: integer
          format: int32
        limits:
          type: object
          additionalProperties:
            type: integer
            format: int64
        created_at:
          type: string
          format: date-time
    NewCommit:
      type: object
      required:
      - message
      - author
      - actions
      properties:
        branch:
          type:
          - string
          - "null"
          description: "The default branch, if left out."
        expected_sha:
          type:
          - string
          - "null"
          description: "Where the branch must be, with zeros if it must not exist.\
            \ If left out, the commit follows any tip."
        start:
          type:
          - string
          - "null"
          description: "Where the branch begins, if it does not exist. A SHA, an abbreviation\
            \ of 7 or more digits, `HEAD`, or the full or short name of a ref."
        message:
          type: string
        author:
          $ref: "#/components/schemas/Person"
        committer:
          anyOf:
          - $ref: "#/components/schemas/Person"
          - type: "null"
        actions:
          type: array
          minItems: 1
          items:
            $ref: "#/components/schemas/FileAction"
        pin:
          anyOf:
          - $ref: "#/components/schemas/ResultPin"
          - type: "null"
    NewFork:
      type: object
      required:
      - relative_path
      properties:
        relative_path:
          type: string
          examples:
          - team/app.git
        expires_at:
          type:
          - string
          - "null"
          format: date-time
          description: "When the fork is to be deleted. If left out, it stays."
    NewMigration:
      type: object
      required:
      - database
      - table
      - kind
      properties:
        database:
          type: string
        table:
          type: string
        kind:
          type: string
        arguments:
          anyOf:
          - $ref: "#/components/schemas/Arguments"
          - type: "null"
        acknowledge:
          type:
          - array
          - "null"
          items:
            type: string
        dry_run:
          type:
          - boolean
          - "null"
        batch_size:
          type:
          - integer
          - "null"
          format: int64
        sub_batch_size:
          type:
          - integer
          - "null"
          format: int64
        max_sub_batch_size:
          type:
          - integer
          - "null"
          format: int64
        pause_ms:
          type:
          - integer
          - "null"
          format: int64
        statement_timeout_ms:
          type:
          - integer
          - "null"
          format: int64
        limits:
          type:
          - object
          - "null"
          additionalProperties:
            type: integer
            format: int64
    NewNote:
      type: object
      required:
      - noteable
      - author
      - body
      properties:
        noteable:
          $ref: "#/components/schemas/NewNoteable"
        project_id:
          type:
          - integer
          - "null"
          format: int64
        namespace_id:
          type:
          - integer
          - "null"
          format: int64
        organization_id:
          type:
          - integer
          - "null"
          format: int64
        author:
          type: string
        body:
          type: string
        discussion_id:
          description: "The discussion to join. Without it, the note begins a new\
            \ one."
          anyOf:
          - $ref: "#/components/schemas/ForeignId"
          - type: "null"
        position:
          anyOf:
          - $ref: "#/components/schemas/NewPosition"
          - type: "null"
    NewNoteable:
      type: object
      required:
      - type
      - id
      properties:
        type:
          $ref: "#/components/schemas/NoteableType"
        id:
          $ref: "#/components/schemas/ForeignId"
    NewPosition:
      type: object
      required:
      - repository_id
      - head_sha
      properties:
        repository_id:
          type: integer
          format: int64
          examples:
          - 1
        base_sha:
          type:
          - string
          - "null"
        start_sha:
          type:
          - string
          - "null"
        head_sha:
          type: string
        path:
          type:
          - string
          - "null"
        line:
          type:
          - integer
          - "null"
          format: int32
        old_path:
          type:
          - string
          - "null"
        old_line:
          type:
          - integer
          - "null"
          format: int32
    NewTag:
      type: object
      required:
      - name
      - rev
      properties:
        name:
          type: string
        rev:
          type: string
          description: "A SHA, an abbreviation of 7 or more digits, `HEAD`, or the\
            \ full or short name of a ref."
        message:
          type:
          - string
          - "null"
          description: "Makes the tag annotated, and needs `tagger`."
        tagger:
          anyOf:
          - $ref: "#/components/schemas/Person"
          - type: "null"
    NewToken:
      type: object
      required:
      - name
      - scope
      properties:
        name:
          type: string
        scope:
          $ref: "#/components/schemas/Scope"
        repository_ids:
          type:
          - array
          - "null"
          items:
            type: integer
            format: int64
        refs:
          type:
          - array
          - "null"
          items:
            type: string
          description: Patterns of the only refs that the token may change. * matches
            anything.
        expires_at:
          type:
          - string
          - "null"
          format: date-time
        ttl_seconds:
          type:
          - integer
          - "null"
          format: int64
          description: "Instead of expires_at: how long the token works from now."
    NewWebhook:
      type: object
      required:
      - url
      properties:
        url:
          type: string
        types:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/EventType"
          description: Only events of these types. Null for all.
        repository_ids:
          type:
          - array
          - "null"
          items:
            type: integer
            format: int64
          description: Only events of these repositories. Null for all.
        paused:
          type:
          - boolean
          - "null"
          description: "Keeps its events back until it is resumed, so that the receiver\
            \ can get the secret first."
    Node:
      type: object
      required:
      - name
      - virtual_storage
      - healthy
      - circuit
      - draining
      - replicas
      - deleted_replicas
      - last_deleted_replicas
      properties:
        name:
          type: string
        virtual_storage:
          type: string
          examples:
          - default
        healthy:
          type: boolean
        circuit:
          $ref: "#/components/schemas/Circuit"
          description: The breaker of the answering node's calls to this one.
        draining:
          type: boolean
        replicas:
          type: integer
          format: int64
          description: "How many replicas it has, with those that it is still giving\
            \ up. A drained node has none."
        deleted_replicas:
          type: integer
          format: int64
          description: Its copies of deleted repositories that can still be undeleted.
            No drain moves them.
        last_deleted_replicas:
          type: integer
          format: int64
          description: How many of those are the last current copy. It cannot be forgotten
            while it has any.
    NodeActivity:
      type: object
      required:
      - node
      - samples
      properties:
        node:
          type: string
          examples:
          - a
        samples:
          type: array
          items:
            $ref: "#/components/schemas/Sample"
          description: "One for every five seconds in which the node ran, oldest first."
    NodeChange:
      type: object
      required:
      - draining
      properties:
        draining:
          type: boolean
    NodeHealth:
      type: object
      required:
      - node
      - answered
      - checks
      properties:
        node:
          type: string
          examples:
          - a
        answered:
          type: boolean
          description: "Whether the node gave its checks. If not, nothing is known\
            \ of them."
        detail:
          type:
          - string
          - "null"
          description: Why it did not. Shown only to an unlimited admin.
        checks:
          type: array
          items:
            $ref: "#/components/schemas/HealthCheck"
    Note:
      type: object
      required:
      - id
      - noteable
      - author
      - body
      - discussion_id
      - created_at
      - updated_at
      properties:
        id:
          type: integer
          format: int64
          examples:
          - 1
        noteable:
          $ref: "#/components/schemas/Noteable"
        project_id:
          type:
          - integer
          - "null"
          format: int64
        namespace_id:
          type:
          - integer
          - "null"
          format: int64
        organization_id:
          type:
          - integer
          - "null"
          format: int64
        author:
          type: string
        body:
          type: string
        discussion_id:
          type: string
        position:
          anyOf:
          - $ref: "#/components/schemas/Position"
          - type: "null"
        external_id:
          type:
          - string
          - "null"
        created_at:
          type: string
          format: date-time
        updated_at:
          type: string
          format: date-time
        resolved_at:
          type:
          - string
          - "null"
          format: date-time
        pins:
          type: array
          items:
            $ref: "#/components/schemas/KeepAroundResult"
    NoteChange:
      type: object
      properties:
        body:
          type:
          - string
          - "null"
        project_id:
          type:
          - integer
          - "null"
          format: int64
        namespace_id:
          type:
          - integer
          - "null"
          format: int64
        organization_id:
          type:
          - integer
          - "null"
          format: int64
    Noteable:
      type: object
      required:
      - type
      - id
      properties:
        type:
          $ref: "#/components/schemas/NoteableType"
        id:
          type: string
    NoteableType:
      type: string
      enum:
      - merge_request
      - pull_request
      - issue
      - commit
      - project_snippet
      - wiki_page
      - epic
      - group_issue
      - group_wiki_page
      - personal_snippet
    ObjectCopy:
      type: object
      required:
      - node
      - replica
      - status
      properties:
        node:
          type: string
          examples:
          - a
        replica:
          type: string
          description: "The state of the node's replica, or `given_up`, `deleted`\
            \ or `untracked`."
        status:
          type: string
          description: "`present`, or `unknown` if the node or the file could not\
            \ be read."
        place:
          description: Null if the node could not look at all.
          anyOf:
          - $ref: "#/components/schemas/Place"
          - type: "null"
        path:
          type:
          - string
          - "null"
          description: "The file, below the node's `repositories` directory."
        shared:
          type:
          - boolean
          - "null"
          description: Whether the file has other hard links. Null for a limited token.
        detail:
          type:
          - string
          - "null"
          description: Why the status is `unknown`.
        served:
          type: boolean
    Outcome:
      type: string
      enum:
      - written
      - already_kept
      - commit_missing
      - repository_missing
      - pending
      - failed
    OwnedPin:
      type: object
      required:
      - sha
      - state
      - owners
      - owners_truncated
      properties:
        sha:
          type: string
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
        state:
          type: string
        owners:
          type: array
          items:
            $ref: "#/components/schemas/Ownership"
        owners_truncated:
          type: boolean
          description: "Whether it has more owners than these. `GET …/pins/{sha}/owners`\
            \ lists them all."
    Ownership:
      type: object
      required:
      - owner
      - source
      properties:
        owner:
          type: string
          examples:
          - merge_request/42
        source:
          type: string
          examples:
          - merge_request
        expires_at:
          type:
          - string
          - "null"
          format: date-time
    Person:
      type: object
      required:
      - name
      - email
      properties:
        name:
          type: string
        email:
          type: string
        date:
          type:
          - string
          - "null"
          format: date-time
          description: "Now, if left out. Its offset from UTC is kept."
    Place:
      type: string
      enum:
      - pack
      - waiting
      - retired
      - temporary
      - set_aside
      - foreign
    Plan:
      type: object
      required:
      - statements
      - statements_omitted
      - estimated_rows
      - estimated_rows_by_column
      - dependents
      - dependents_total
      - unacknowledged
      - warnings
      properties:
        statements:
          type: array
          items:
            $ref: "#/components/schemas/PlannedStatement"
        statements_omitted:
          type: integer
          format: int32
        estimated_rows:
          type: integer
          format: int64
        estimated_rows_by_column:
          type: object
          additionalProperties:
            type: integer
            format: int64
        dependents:
          type: array
          items:
            $ref: "#/components/schemas/Dependent"
        dependents_total:
          type: integer
          format: int64
        unacknowledged:
          type: array
          items:
            type: string
        hold:
          anyOf:
          - $ref: "#/components/schemas/Hold"
          - type: "null"
        warnings:
          type: array
          items:
            $ref: "#/components/schemas/Hold"
    PlannedStatement:
      type: object
      required:
      - step
      - sql
      properties:
        step:
          $ref: "#/components/schemas/Step"
        sql:
          type: string
    Position:
      type: object
      required:
      - repository_id
      - head_sha
      properties:
        repository_id:
          type: integer
          format: int64
          examples:
          - 1
        base_sha:
          type:
          - string
          - "null"
          pattern: "^[0-9a-f]{40}$"
        start_sha:
          type:
          - string
          - "null"
          pattern: "^[0-9a-f]{40}$"
        head_sha:
          type: string
          pattern: "^[0-9a-f]{40}$"
        path:
          type:
          - string
          - "null"
        line:
          type:
          - integer
          - "null"
          format: int32
        old_path:
          type:
          - string
          - "null"
        old_line:
          type:
          - integer
          - "null"
          format: int32
    Redelivery:
      type: object
      required:
      - from_event_id
      properties:
        from_event_id:
          type: integer
          format: int64
          description: The first event to send.
    Ref:
      type: object
      required:
      - name
      - sha
      properties:
        name:
          type: string
        sha:
          type: string
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
    RefChange:
      type: object
      required:
      - name
      properties:
        name:
          type: string
        old_sha:
          type:
          - string
          - "null"
          examples:
          - 1a410efbd13591db07496601ebc7a059dd55cfe9
          pattern: "^[0-9a-f]{40}$"
        new_sha:
          type:
          - string
          - "null"
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
    RefLogEntry:
      type: object
      required:
      - generation
      - step
      - name
      - actor
      - at
      properties:
        generation:
          type: integer
          format: int64
          examples:
          - 12
        step:
          type: integer
          format: int32
        name:
          type: string
        old_sha:
          type:
          - string
          - "null"
          examples:
          - 1a410efbd13591db07496601ebc7a059dd55cfe9
          pattern: "^[0-9a-f]{40}$"
        new_sha:
          type:
          - string
          - "null"
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
        actor:
          type: string
          examples:
          - ci
        at:
          type: string
          format: date-time
    RefTransaction:
      type: object
      required:
      - updates
      properties:
        updates:
          type: array
          items:
            $ref: "#/components/schemas/RefUpdate"
        from_repository_id:
          type:
          - integer
          - "null"
          format: int64
          description: A repository to copy the objects from that this one lacks.
    RefTransactionResult:
      type: object
      required:
      - generation
      properties:
        generation:
          type: integer
          format: int64
          examples:
          - 12
    RefUpdate:
      type: object
      required:
      - name
      - new_sha
      properties:
        name:
          type: string
        old_sha:
          type:
          - string
          - "null"
          examples:
          - 1a410efbd13591db07496601ebc7a059dd55cfe9
          description: "What the ref must be now. Null: it must not exist. Absent\
            \ is as null, but with fast_forward it means any value."
        new_sha:
          type:
          - string
          - "null"
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          description: What it becomes. Null deletes it.
        fast_forward:
          type:
          - boolean
          - "null"
          description: "Whether to refuse anything but a fast-forward, or the creation\
            \ of the ref."
    RenameRepository:
      type: object
      required:
      - from
      - to
      properties:
        from:
          type: string
        to:
          type: string
        virtual_storage:
          type:
          - string
          - "null"
          examples:
          - default
    Replica:
      type: object
      required:
      - node
      - generation
      - current
      - assigned
      - primary
      - state
      - voting
      - healthy
      properties:
        node:
          type: string
          examples:
          - a
        generation:
          type: integer
          format: int64
          examples:
          - 12
          description: "The generation that it holds, or -1 before its first copy."
        current:
          type: boolean
        assigned:
          type: boolean
          description: False while it is being given up.
        primary:
          type: boolean
        verified_at:
          type:
          - string
          - "null"
          format: date-time
        state:
          $ref: "#/components/schemas/ReplicaState"
        voting:
          type: boolean
          description: Whether it counts toward majorities.
        healthy:
          type: boolean
          description: Whether its node is.
    ReplicaState:
      type: string
      enum:
      - sound
      - missing
      - corrupt
      - ahead
    Repository:
      type: object
      required:
      - id
      - virtual_storage
      - relative_path
      - replica_path
      - generation
      - default_branch
      - replication_factor
      - size_bytes
      - created_at
      - clone_url
      - stable_clone_url
      properties:
        id:
          type: integer
          format: int64
          examples:
          - 1
        virtual_storage:
          type: string
          examples:
          - default
        relative_path:
          type: string
          examples:
          - team/app.git
        replica_path:
          type: string
          examples:
          - '@holdfast/6b/86/1'
        generation:
          type: integer
          format: int64
          examples:
          - 12
        default_branch:
          type: string
          examples:
          - main
        replication_factor:
          type: integer
          format: int32
          examples:
          - 3
        keep_around_mode:
          anyOf:
          - $ref: "#/components/schemas/KeepAroundMode"
          - type: "null"
        size_bytes:
          type: integer
          format: int64
        quota_bytes:
          type:
          - integer
          - "null"
          format: int64
        forked_from:
          type:
          - integer
          - "null"
          format: int64
        created_at:
          type: string
          format: date-time
        pushed_at:
          type:
          - string
          - "null"
          format: date-time
        expires_at:
          type:
          - string
          - "null"
          format: date-time
        clone_url:
          type: string
          examples:
          - https://git.example.com/git/default/team/app.git
        stable_clone_url:
          type: string
          examples:
          - https://git.example.com/git/-/1.git
    RepositoryChange:
      type: object
      properties:
        relative_path:
          type:
          - string
          - "null"
          examples:
          - team/app.git
        default_branch:
          type:
          - string
          - "null"
          examples:
          - main
        replication_factor:
          type:
          - integer
          - "null"
          format: int64
          examples:
          - 3
        keep_around_mode:
          anyOf:
          - $ref: "#/components/schemas/KeepAroundMode"
          - type: "null"
        quota_bytes:
          type:
          - integer
          - "null"
          format: int64
          description: The most that the repository may take. Null removes the quota.
          minimum: 0
        expires_at:
          type:
          - string
          - "null"
          format: date-time
          description: When the repository is to be deleted. Null keeps it for good.
    RepositoryRef:
      type: object
      properties:
        id:
          type:
          - integer
          - "null"
          format: int64
          examples:
          - 1
        relative_path:
          type:
          - string
          - "null"
          examples:
          - team/app.git
        virtual_storage:
          type:
          - string
          - "null"
          examples:
          - default
    Resolution:
      type: object
      required:
      - discussion_id
      - resolved
      properties:
        discussion_id:
          type: string
        resolved:
          type: boolean
        resolved_at:
          type:
          - string
          - "null"
          format: date-time
    ResultPin:
      type: object
      required:
      - owner
      properties:
        owner:
          type: string
          examples:
          - merge_request/42
        source:
          type:
          - string
          - "null"
          examples:
          - merge_request
        expires_at:
          type:
          - string
          - "null"
          format: date-time
    Retainers:
      type: object
      required:
      - sha
      - refs
      - pins
      - log_entries
      - truncated
      properties:
        sha:
          type: string
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
        refs:
          type: array
          items:
            $ref: "#/components/schemas/Ref"
        pins:
          type: array
          items:
            $ref: "#/components/schemas/RetainingPin"
        log_entries:
          type: array
          items:
            $ref: "#/components/schemas/RefLogEntry"
          description: Changes within the grace period whose `old_sha` keeps it.
        truncated:
          type: boolean
          description: Whether a list was cut at `limit`. The `Link` header then leads
            on.
    RetainingPin:
      type: object
      required:
      - repository_id
      - sha
      - state
      - owners
      - owners_truncated
      properties:
        repository_id:
          type: integer
          format: int64
          examples:
          - 1
          description: "This repository, or one that waits to copy the commit from\
            \ it."
        sha:
          type: string
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
        state:
          type: string
          description: "A pin's state, or `released` while its ref waits to be removed."
        owners:
          type: array
          items:
            $ref: "#/components/schemas/Ownership"
        owners_truncated:
          type: boolean
          description: "Whether it has more owners than these. `GET …/pins/{sha}/owners`\
            \ lists them all."
    Retried:
      type: object
      required:
      - retried
      properties:
        retried:
          type: integer
          format: int32
    Retuning:
      type: object
      properties:
        batch_size:
          type:
          - integer
          - "null"
          format: int64
        sub_batch_size:
          type:
          - integer
          - "null"
          format: int64
        max_sub_batch_size:
          type:
          - integer
          - "null"
          format: int64
        pause_ms:
          type:
          - integer
          - "null"
          format: int64
        statement_timeout_ms:
          type:
          - integer
          - "null"
          format: int64
        limits:
          type:
          - object
          - "null"
          additionalProperties:
            type: integer
            format: int64
    RevisionMatch:
      type: object
      required:
      - repository_id
      - virtual_storage
      - relative_path
      - refs
      - pins
      - logged
      properties:
        repository_id:
          type: integer
          format: int64
          examples:
          - 1
        virtual_storage:
          type: string
          examples:
          - default
        relative_path:
          type: string
          examples:
          - team/app.git
        refs:
          type: array
          items:
            type: string
          description: The full names of the refs that have this name.
        pins:
          type: array
          items:
            type: string
            pattern: "^[0-9a-f]{40}$"
          description: Up to ten pinned commits whose SHA begins so.
        logged:
          type: array
          items:
            type: string
            pattern: "^[0-9a-f]{40}$"
          description: Up to ten such values of the last 100 changes of refs.
    RewindRequest:
      type: object
      required:
      - to
      properties:
        to:
          type: string
          format: date-time
          description: Changes after this time are undone.
        actor:
          type:
          - string
          - "null"
          examples:
          - ci
          description: Undoes only the changes of the tokens with this name.
        prefix:
          type:
          - string
          - "null"
          description: "Only refs whose full names begin with this, such as `refs/heads/`."
        dry_run:
          type:
          - boolean
          - "null"
          description: "Gives the answer, but changes nothing."
    RewindResult:
      type: object
      required:
      - updates
      - skipped
      properties:
        updates:
          type: array
          items:
            $ref: "#/components/schemas/RefChange"
          description: "A null `old_sha` brings a ref back, and a null `new_sha` deletes\
            \ one."
        skipped:
          type: array
          items:
            $ref: "#/components/schemas/SkippedRef"
          description: "The refs that could not be put back, and are left as they\
            \ are."
    Rule:
      type: object
      required:
      - pattern
      - deny
      - hidden
      properties:
        pattern:
          type: string
        deny:
          type: array
          items:
            $ref: "#/components/schemas/ChangeKind"
        unless_scope:
          anyOf:
          - $ref: "#/components/schemas/Scope"
          - type: "null"
        hidden:
          type: boolean
    RuleInput:
      type: object
      required:
      - pattern
      properties:
        pattern:
          type: string
          description: "A full ref name, in which * matches anything, slashes too."
        deny:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/ChangeKind"
          description: Denying update denies force too. Required unless the refs are
            hidden.
        unless_scope:
          description: Excuses tokens with this scope or a higher one.
          anyOf:
          - $ref: "#/components/schemas/Scope"
          - type: "null"
        hidden:
          type:
          - boolean
          - "null"
          description: Whether the refs are left out of what Git clients are shown.
    Sample:
      type: object
      required:
      - at
      - age_seconds
      - seconds
      - writes
      - waiting_pins
      properties:
        at:
          type: string
          format: date-time
        age_seconds:
          type: number
          format: double
          description: "How long ago that was, by the database's clock."
        seconds:
          type: number
          format: double
          description: The time since the node's sample before.
        writes:
          type: integer
          format: int64
          description: The writes that the node committed as a primary in that time.
        waiting_pins:
          type: integer
          format: int64
          description: The pending and dead pins of the whole installation.
        free_bytes:
          type:
          - integer
          - "null"
          format: int64
          description: Null if the disk could not be measured.
        size_bytes:
          type:
          - integer
          - "null"
          format: int64
    Scope:
      type: string
      enum:
      - read
      - push
      - write
      - admin
    SearchHit:
      type: object
      required:
      - path
      - encoded_path
      - line
      - text
      - truncated
      properties:
        path:
          type: string
          description: Bytes that are not UTF-8 show as U+FFFD.
        encoded_path:
          type: string
          description: "The path's exact bytes, percent-encoded, to put into a URL."
        line:
          type: integer
          format: int64
          description: "The line's number, from 1."
        text:
          type: string
          description: The line without its line feed. Bytes that are not UTF-8 show
            as U+FFFD.
        truncated:
          type: boolean
          description: "Whether the text was cut, because the line is over 1,000 bytes."
    SetReplicationFactor:
      type: object
      required:
      - replication_factor
      properties:
        replication_factor:
          type: integer
          format: int64
          examples:
          - 3
        virtual_storage:
          type:
          - string
          - "null"
          examples:
          - default
          description: "Changes only this virtual storage. If left out, all of them."
        prefix:
          type:
          - string
          - "null"
          description: Changes only the repositories whose names begin with this.
        repository_ids:
          type:
          - array
          - "null"
          items:
            type: integer
            format: int64
          description: "Changes only these repositories, of which there may be 10,000."
    SettingsChange:
      type: object
      properties:
        keep_around_mode:
          anyOf:
          - $ref: "#/components/schemas/KeepAroundMode"
          - type: "null"
        push_check_url:
          type:
          - string
          - "null"
          description: Null or an empty text removes the push check.
        renew_push_check_secret:
          type:
          - boolean
          - "null"
          description: Makes a new secret although the URL stays the same.
    Shortfall:
      type: object
      required:
      - repository_id
      - virtual_storage
      - relative_path
      - generation
      - replication_factor
      - current_replicas
      - writable
      - replicas
      properties:
        repository_id:
          type: integer
          format: int64
          examples:
          - 1
        virtual_storage:
          type: string
          examples:
          - default
        relative_path:
          type: string
          examples:
          - team/app.git
        generation:
          type: integer
          format: int64
          examples:
          - 12
        replication_factor:
          type: integer
          format: int32
          examples:
          - 3
        current_replicas:
          type: integer
          format: int32
          description: "Those on healthy nodes. With none, it cannot be read."
        writable:
          type: boolean
          description: Whether they are a majority.
        replicas:
          type: array
          items:
            $ref: "#/components/schemas/Replica"
    Signature:
      type: object
      required:
      - name
      - email
      - date
      properties:
        name:
          type: string
        email:
          type: string
        date:
          type: string
          format: date-time
    SkipReason:
      type: string
      enum:
      - moved_by_other
      - pruned
      - default_branch
      - name_clash
    SkippedRef:
      type: object
      required:
      - name
      - reason
      - detail
      properties:
        name:
          type: string
        reason:
          $ref: "#/components/schemas/SkipReason"
        detail:
          type: string
          description: The reason in words.
    State:
      type: string
      enum:
      - active
      - paused
      - failed
      - cancelled
      - finished
      - finalizing
      - finalized
    Step:
      type: string
      enum:
      - check_values
      - add_guard
      - build_index
      - run_batches
      - prove
      - add_constraint
      - validate_constraint
      - drop_old_constraint
      - withdraw_constraint
      - drop_index
      - drop_guard
    StoredBlob:
      type: object
      required:
      - sha
      properties:
        sha:
          type: string
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
    StoringRepository:
      type: object
      required:
      - repository_id
      - relative_path
      - deleted
      - refs
      - pins
      - log_entries
      - recent_upload
      - truncated
      - copies
      properties:
        repository_id:
          type: integer
          format: int64
          examples:
          - 1
        relative_path:
          type: string
          examples:
          - team/app.git
        deleted:
          type: boolean
          description: A deleted repository's lists are empty. Purge it.
        remove_at:
          type:
          - string
          - "null"
          format: date-time
          description: "When a deleted repository's files are removed, unless it is\
            \ purged before."
        refs:
          type: array
          items:
            $ref: "#/components/schemas/Ref"
        pins:
          type: array
          items:
            $ref: "#/components/schemas/RetainingPin"
        log_entries:
          type: array
          items:
            $ref: "#/components/schemas/RefLogEntry"
          description: Changes within the grace period whose `old_sha` keeps it.
        recent_upload:
          type: boolean
          description: Whether an upload within the grace period keeps it.
        truncated:
          type: boolean
          description: "Whether a list may lack entries. Deal with those that it has,\
            \ and ask again."
        search_error:
          type:
          - string
          - "null"
          description: "Why the refs, pins and log entries could not all be searched."
        copies:
          type: array
          items:
            $ref: "#/components/schemas/ObjectCopy"
    Tag:
      type: object
      required:
      - name
      - sha
      - truncated
      - pruned
      properties:
        name:
          type: string
          description: Without `refs/tags/`.
        sha:
          type: string
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
          description: "The ref's value: the tag object if the tag is annotated."
        commit_sha:
          type:
          - string
          - "null"
          pattern: "^[0-9a-f]{40}$"
          description: The commit that the tag leads to. Null if it leads to a tree
            or a blob.
        message:
          type:
          - string
          - "null"
          description: Without the signature. Null for a lightweight tag.
        tagger:
          description: "Null for a lightweight tag, and for an annotated tag that\
            \ names none."
          anyOf:
          - $ref: "#/components/schemas/Signature"
          - type: "null"
        truncated:
          type: boolean
          description: "Whether the message, or the tagger's name or address, was\
            \ cut."
        pruned:
          type: boolean
          description: "Whether the tag is read with `at`, and its object has been\
            \ pruned since. Only `name` and `sha` are then known."
    Tightening:
      type: string
      enum:
      - not_started
      - running
      - done
      - failed
    Token:
      type: object
      required:
      - id
      - name
      - scope
      - created_at
      properties:
        id:
          type: integer
          format: int64
          examples:
          - 1
        name:
          type: string
        scope:
          $ref: "#/components/schemas/Scope"
        repository_ids:
          type:
          - array
          - "null"
          items:
            type: integer
            format: int64
        refs:
          type:
          - array
          - "null"
          items:
            type: string
        created_at:
          type: string
          format: date-time
        expires_at:
          type:
          - string
          - "null"
          format: date-time
    TreeEntry:
      type: object
      required:
      - name
      - encoded_name
      - path
      - encoded_path
      - type
      - mode
      - sha
      properties:
        name:
          type: string
          description: Bytes that are not UTF-8 show as U+FFFD.
        encoded_name:
          type: string
          description: "The name's exact bytes, percent-encoded, to append to the\
            \ directory's URL."
        path:
          type: string
          description: From the commit's root. Bytes that are not UTF-8 show as U+FFFD.
        encoded_path:
          type: string
          description: "The path's exact bytes, percent-encoded, to put into a URL."
        type:
          $ref: "#/components/schemas/EntryType"
        mode:
          type: string
          examples:
          - "100644"
          description: "Git's mode, in octal."
        sha:
          type: string
          examples:
          - 9fceb02d0ae598e95dc970b74767f19372d61af8
          pattern: "^[0-9a-f]{40}$"
          description: "Of the blob, the tree, or the submodule's commit."
        size:
          type:
          - integer
          - "null"
          format: int64
          description: "In bytes, for a file or a symbolic link."
        last_commit:
          description: "As `git log -1 <rev> -- <path>` finds it. Null without `last_commit`,\
            \ or if Git finds none."
          anyOf:
          - $ref: "#/components/schemas/Commit"
          - type: "null"
    UndeleteRequest:
      type: object
      properties:
        relative_path:
          type:
          - string
          - "null"
          examples:
          - team/app.git
          description: "A new name, as when the old one has been taken."
    Untracked:
      type: object
      required:
      - replica_path
      properties:
        replica_path:
          type: string
          examples:
          - '@holdfast/6b/86/1'
        former_id:
          type:
          - integer
          - "null"
          format: int64
          description: "The ID that it had, if it was a replica."
        generation:
          type:
          - integer
          - "null"
          format: int64
          examples:
          - 12
          description: The generation that it had reached then.
        refusal:
          type:
          - string
          - "null"
          description: Why an adoption job last refused it. This is kept as long as
            that job.
    Webhook:
      type: object
      required:
      - id
      - url
      - paused
      - state
      - lag_seconds
      - failures
      - created_at
      properties:
        id:
          type: integer
          format: int64
          examples:
          - 1
        url:
          type: string
          description: A user and password in it are shown as `***`.
        secret:
          type: string
          description: Signs the deliveries. Shown only in the answer that makes it.
        types:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/EventType"
          description: Null for all types.
        repository_ids:
          type:
          - array
          - "null"
          items:
            type: integer
            format: int64
          description: Null for all repositories.
        paused:
          type: boolean
        state:
          $ref: "#/components/schemas/WebhookState"
        last_event_id:
          type:
          - integer
          - "null"
          format: int64
          description: The last event that was delivered.
        last_delivered_at:
          type:
          - string
          - "null"
          format: date-time
        lag_seconds:
          type: number
          format: double
          description: "The age of the oldest event that waits, or 0 if none does."
        failures:
          type: integer
          format: int32
          description: How many attempts in a row have failed.
        last_error:
          type:
          - string
          - "null"
          description: Why the webhook is failing or behind.
        next_attempt_at:
          type:
          - string
          - "null"
          format: date-time
          description: When a failing webhook is tried again.
        oldest_event_id:
          type:
          - integer
          - "null"
          format: int64
          description: "When the webhook is `behind`: the `from_event_id` to go on\
            \ with."
        created_at:
          type: string
          format: date-time
    WebhookChange:
      type: object
      properties:
        url:
          type:
          - string
          - "null"
        types:
          type:
          - array
          - "null"
          items:
            $ref: "#/components/schemas/EventType"
          description: Only events of these types. Null for all.
        repository_ids:
          type:
          - array
          - "null"
          items:
            type: integer
            format: int64
          description: Only events of these repositories. Null for all.
        paused:
          type:
          - boolean
          - "null"
        renew_secret:
          type:
          - boolean
          - "null"
          description: "Makes a new secret. For a day, deliveries are signed with\
            \ the old one too."
    WebhookState:
      type: string
      enum:
      - active
      - failing
      - paused
      - behind
  securitySchemes:
    token:
      description: "The admin token, or one from POST /api/v1/tokens."
      type: http
      scheme: bearer
      bearerFormat: opaque
tags:
- name: Cluster
- name: Events
- name: Jobs
- name: Keep-around
- name: Migrations
  description: Batched background migrations of other PostgreSQL databases.
- name: Notes
- name: Policy
- name: Reading
- name: Refs
- name: Repositories
- name: Tokens
- name: Upkeep
- name: Webhooks
- name: Writing
