# What the resources cannot say of themselves. It is merged with them, and dev.holdfast.app.openapi.DocumentFilter does the rest.
# A 201 or 202 without content takes the place of the method's 200, and an error's description begins with its code.
openapi: 3.1.0
info:
  description: >-
    A replicated Git repository store that never loses a commit someone still points at. Create a repository, push to its
    `clone_url` with Git (the token is the password), and pin commits with `POST /api/v1/keep-around`.
  license: {name: Apache-2.0, identifier: Apache-2.0}
security:
  - token: []

paths:
  /api/v1/repositories:
    post:
      requestBody: {content: {application/json: {example: {relative_path: team/app.git}}}}
      responses:
        "201":
          description: The new repository.
          headers: {Location: {$ref: "#/components/headers/Location"}, ETag: {$ref: "#/components/headers/ETag"}}
        "409": {$ref: "#/components/responses/NameTaken"}
    delete:
      parameters: [{name: relative_path, in: query, required: true}]
      responses:
        "202": {description: "With `purge=true`: the job that removes it from every disk.", headers: {Location: {$ref: "#/components/headers/Location"}}}
        "204": {description: The repository is deleted.}
        "409": {$ref: "#/components/responses/OlderNode"}
        "404": {$ref: "#/components/responses/Status404"}
  /api/v1/repositories/lookup:
    get:
      parameters: [{name: relative_path, in: query, required: true}]
      responses:
        "200": {headers: {ETag: {$ref: "#/components/headers/ETag"}}}
        "404": {$ref: "#/components/responses/Status404"}
  /api/v1/repositories/rename:
    post:
      requestBody: {content: {application/json: {example: {from: team/app.git, to: platform/app.git}}}}
      responses:
        "200": {headers: {ETag: {$ref: "#/components/headers/ETag"}}}
        "404": {$ref: "#/components/responses/Status404"}
        "409": {$ref: "#/components/responses/NameTaken"}
  /api/v1/repositories/{id}:
    get:
      responses:
        "200": {headers: {ETag: {$ref: "#/components/headers/ETag"}}}
    patch:
      description: What is left out stays as it is. A `keep_around_mode` of null follows the installation's, and null removes a quota or an expiry.
      requestBody: {content: {application/json: {example: {default_branch: trunk}}}}
      responses:
        "200": {headers: {ETag: {$ref: "#/components/headers/ETag"}}}
        "409": {description: "`already_exists`: Another repository has that name. `invalid_state`: There is no such branch, or a node of an older version may be running."}
    delete:
      responses:
        "202": {description: "With `purge=true`: the job that removes it from every disk.", headers: {Location: {$ref: "#/components/headers/Location"}}}
        "204": {description: The repository is deleted.}
        "409": {$ref: "#/components/responses/OlderNode"}
  /api/v1/repositories/{id}/undelete:
    post:
      requestBody: {content: {application/json: {example: {relative_path: team/app-restored.git}}}}
      responses:
        "200": {headers: {ETag: {$ref: "#/components/headers/ETag"}}}
        "409": {description: "`already_exists`: Another repository has that name. `invalid_state`: It is not deleted, no disk has its last write, or a node of an older version may be running."}
  /api/v1/repositories/{id}/forks:
    post:
      requestBody: {content: {application/json: {example: {relative_path: ada/app.git}}}}
      responses:
        "201":
          description: The new fork.
          headers: {Location: {$ref: "#/components/headers/Location"}, ETag: {$ref: "#/components/headers/ETag"}}
        "409": {$ref: "#/components/responses/CannotCreate"}
  /api/v1/repositories/import:
    post:
      requestBody: {content: {application/json: {example: {relative_path: team/app.git, url: "https://git.example.com/team/app.git"}}}}
      responses:
        "202": {description: A job that is done when the repository is there., headers: {Location: {$ref: "#/components/headers/Location"}}}
        "409": {$ref: "#/components/responses/CannotCreate"}
  /api/v1/repositories/replication-factor:
    post:
      requestBody: {content: {application/json: {example: {replication_factor: 3, prefix: team/}}}}
      responses:
        "202": {description: A job that is done when every repository has the factor., headers: {Location: {$ref: "#/components/headers/Location"}}}
        "404": {$ref: "#/components/responses/Status404"}

  /api/v1/keep-around:
    post:
      description: >-
        Every SHA is kept in every repository, and each pair has its own result. A repository that the token cannot see is
        `repository_missing`. At most 10,000 pairs.
      requestBody:
        content:
          application/json:
            example: {repositories: [{id: 1}], shas: [9fceb02d0ae598e95dc970b74767f19372d61af8], source: merge_request, owner: merge_request/42}
      responses:
        "202":
          description: Some pins are not written yet. They are stored, and protect their commits meanwhile.
          content: {application/json: {schema: {$ref: "#/components/schemas/KeepAroundReply"}}}
        "404": {description: "`repository_not_found`: There is no repository `from_repository_id`."}
  /api/v1/repositories/{id}/pins:
    delete:
      description: A commit's ref goes with its last owner.
      parameters: [{name: owner, in: query, required: true}]
      responses:
        "409": {description: "`invalid_state`: The owner is a note, whose pins go with it."}
  /api/v1/settings:
    patch:
      requestBody: {content: {application/json: {example: {keep_around_mode: retry}}}}
      responses:
        "409": {$ref: "#/components/responses/OlderNode"}
  /api/v1/jobs/retry:
    post:
      requestBody: {content: {application/json: {example: {kind: keep_around, reason: unavailable}}}}
  /api/v1/jobs/{id}/retry:
    post: {responses: {"409": {$ref: "#/components/responses/WrongState"}}}
  /api/v1/jobs/{id}/run:
    post: {responses: {"409": {$ref: "#/components/responses/WrongState"}}}

  /api/v1/repositories/{id}/ref-transactions:
    post:
      description: At most 10,000 updates, each of another ref. Keep-around refs cannot be named.
      requestBody:
        content:
          application/json:
            example:
              updates:
                - {name: refs/heads/main, old_sha: 1a410efbd13591db07496601ebc7a059dd55cfe9, new_sha: 9fceb02d0ae598e95dc970b74767f19372d61af8}
      responses:
        "403": {$ref: "#/components/responses/Denied"}
        "409": {$ref: "#/components/responses/RefConflict"}
  /api/v1/repositories/{id}/commits:
    post:
      requestBody:
        content:
          application/json:
            example:
              branch: main
              message: Add a greeting
              author: {name: Ada, email: ada@example.com}
              actions: [{action: put, path: docs/hello.txt, content: Hello}]
      responses:
        "201": {description: The new commit., headers: {Location: {$ref: "#/components/headers/Location"}}}
        "403": {$ref: "#/components/responses/Denied"}
        "409": {$ref: "#/components/responses/RefConflict"}
  /api/v1/repositories/{id}/blobs:
    post:
      responses:
        "201": {description: The blob is stored., headers: {Location: {$ref: "#/components/headers/Location"}}}
        "409": {description: "`idempotency_key_reused`: The key was used for another request."}
  /api/v1/repositories/{id}/tags:
    post:
      requestBody: {content: {application/json: {example: {name: v1.0, rev: main}}}}
      responses:
        "201": {description: The new tag., headers: {Location: {$ref: "#/components/headers/Location"}}}
        "403": {$ref: "#/components/responses/Denied"}
        "409": {$ref: "#/components/responses/RefConflict"}
  /api/v1/repositories/{id}/merges:
    post:
      requestBody: {content: {application/json: {example: {target: main, source: topic, author: {name: Ada, email: ada@example.com}}}}}
      responses:
        "403": {$ref: "#/components/responses/Denied"}
        "409":
          description: >-
            `merge_conflict`: See `conflicts`. `ref_conflict`: The target is not as expected, or cannot be fast-forwarded. `invalid_state`:
            The histories are unrelated, or there is nothing to pick or revert. `idempotency_key_reused`: The key was used for another request.
  /api/v1/repositories/{id}/rewind:
    post:
      requestBody: {content: {application/json: {example: {to: "2026-01-31T12:00:00Z", actor: agent/7, dry_run: true}}}}
      responses:
        "403": {$ref: "#/components/responses/Denied"}
        "409": {description: "`invalid_state`: The ref log does not reach back that far. `ref_conflict`: A ref moved meanwhile. `idempotency_key_reused`: The key was used for another request."}
  /api/v1/repositories/{id}/rules:
    put:
      requestBody: {content: {application/json: {example: [{pattern: refs/heads/main, deny: [force, delete]}]}}}
      responses:
        "409": {$ref: "#/components/responses/OlderNode"}
  /api/v1/repositories/{id}/commits/{rev}/raw:
    get:
      responses:
        "200":
          description: The commit object.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
  /api/v1/repositories/{id}/commits/{rev}/retained-by:
    get:
      responses:
        "413": {description: "`too_large`: The history does not fit in the node's memory."}
  /api/v1/repositories/{id}/commits/{rev}/files:
    get:
      responses:
        "200": {headers: {Holdfast-Entry-Type: {$ref: "#/components/headers/Holdfast-Entry-Type"}}}
  /api/v1/repositories/{id}/commits/{rev}/files/{path}:
    get:
      description: >-
        With `recursive` or `last_commit`, even as `false`, the answer is always this list, and a file is a list of itself. A generated
        client should send one of them, and read bytes with `getBlob`. Without either, a file answers with its bytes, a symbolic link with
        its target, and a submodule with a line that names its commit.
      parameters:
        - {name: path, in: path, required: true, description: Its slashes may be percent-encoded., schema: {type: string}, example: docs/README.md, x-multi-segment: true}
      responses:
        "200":
          headers:
            Holdfast-Entry-Type: {$ref: "#/components/headers/Holdfast-Entry-Type"}
  /api/v1/repositories/{id}/blobs/{sha}:
    get:
      parameters:
        - {name: Range, in: header, description: "One range of bytes, as RFC 9110 has it. Several are answered with the whole blob.", schema: {type: string}, example: bytes=0-1023}
        - {name: If-Range, in: header, description: "Unless this is the blob's `ETag`, `Range` is ignored.", schema: {type: string}}
      responses:
        "200":
          description: The blob.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        "206":
          description: The range.
          headers: {Content-Range: {description: "Which bytes these are, and the blob's size.", schema: {type: string}}}
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        "416": {description: "`range_not_satisfiable`: The range has none of the blob's bytes."}
  /api/v1/repositories/{id}/diff:
    get:
      description: As `git diff --full-index` prints it. Binary files, and those over 2 MiB, are named but not shown.
      responses:
        "413": {description: "`too_large`: The diff has over 10,000 files or 256 MiB. Narrow it with `path`."}
  /api/v1/events:
    get:
      responses:
        "200":
          headers:
            Holdfast-Next-After: {description: The `after` of the next request., schema: {type: integer, format: int64}}
        "409": {description: "`invalid_state`: Events were missed. Read the state afresh, and go on from `resume_after`."}

  /api/v1/repositories/{id}/housekeeping:
    post:
      requestBody: {content: {application/json: {example: {grace_seconds: 86400}}}}
      responses:
        "202": {description: A job that is done when every replica has run it., headers: {Location: {$ref: "#/components/headers/Location"}}}

  /api/v1/repositories/{id}/verify:
    post:
      responses:
        "202": {description: A job that is done when every replica has been checked., headers: {Location: {$ref: "#/components/headers/Location"}}}
  /api/v1/nodes/{name}:
    patch:
      requestBody: {content: {application/json: {example: {draining: true}}}}
    delete:
      responses:
        "409": {description: "`invalid_state`: The node is running, or has the last current copy of a repository."}

  /api/v1/nodes/{name}/adopt:
    post:
      requestBody: {content: {application/json: {example: {prefix: "@hashed"}}}}
      responses:
        "202": {description: A job that is done when every directory has been adopted or refused., headers: {Location: {$ref: "#/components/headers/Location"}}}
        "409": {$ref: "#/components/responses/OlderNode"}
  /api/v1/repositories/adopt:
    post:
      requestBody: {content: {application/json: {example: {node: a, replica_path: "@hashed/6b/86/6b86b2.git", relative_path: team/app.git}}}}
      responses:
        "201": {headers: {Location: {$ref: "#/components/headers/Location"}, ETag: {$ref: "#/components/headers/ETag"}}}
        "409": {description: "`already_exists`: Another repository has that name or that directory. `invalid_state`: The directory is of a repository that can be undeleted."}
  /api/v1/repositories/restore:
    post:
      responses:
        "201": {headers: {Location: {$ref: "#/components/headers/Location"}, ETag: {$ref: "#/components/headers/ETag"}}}
        "409": {$ref: "#/components/responses/NameTaken"}
  /api/v1/repositories/{id}/accept-dataloss:
    post:
      requestBody: {content: {application/json: {example: {node: a, dry_run: true}}}}
      responses:
        "409": {$ref: "#/components/responses/WrongState"}

  /api/v1/notes:
    post:
      requestBody:
        content:
          application/json:
            example:
              noteable: {type: merge_request, id: "42"}
              project_id: 7
              author: reviewer
              body: "Is this needed?"
              position: {repository_id: 1, head_sha: 9fceb02d0ae598e95dc970b74767f19372d61af8, path: README.md, line: 3}
      responses:
        "201": {headers: {Location: {$ref: "#/components/headers/Location"}}}
        "404": {$ref: "#/components/responses/Status404"}
  /api/v1/notes/import:
    post:
      requestBody:
        content:
          application/json:
            example:
              - {noteable: {type: pull_request, id: 42}, project_id: 7, author: reviewer, body: "Is this needed?", external_id: 1001, created_at: "2019-03-04T05:06:07Z"}
  /api/v1/notes/{id}:
    patch:
      requestBody: {content: {application/json: {example: {body: "Is this still needed?"}}}}

  /api/v1/tokens:
    post:
      requestBody: {content: {application/json: {example: {name: ci, scope: write, repository_ids: [1]}}}}
      responses:
        "201": {description: "The token, shown this once."}
        "409": {$ref: "#/components/responses/OlderNode"}

  /api/v1/webhooks:
    post:
      requestBody: {content: {application/json: {example: {url: "https://ci.example.com/holdfast", types: [refs_changed]}}}}
      responses:
        "201":
          description: The new webhook, and this once its secret.
          headers: {Location: {$ref: "#/components/headers/Location"}}
        "409": {description: "`invalid_state`: There are 1,000 webhooks already."}
  /api/v1/webhooks/{id}:
    patch:
      description: What is left out stays as it is. Null removes a filter.
      requestBody: {content: {application/json: {example: {paused: true}}}}
  /api/v1/webhooks/{id}/redeliver:
    post:
      requestBody: {content: {application/json: {example: {from_event_id: 57}}}}
      responses:
        "409": {description: "`invalid_state`: That event is older than `HOLDFAST_HISTORY`, and has been dropped."}
  /api/v1/webhooks/{id}/retry:
    post: {responses: {"409": {description: "`invalid_state`: The webhook is paused or behind."}}}

  /api/v1/migrations:
    post:
      requestBody:
        content:
          application/json:
            example: {database: forge, table: notes, kind: single_sharding_key, arguments: {keys: [project_id, namespace_id]}, dry_run: true}
      responses:
        "201": {headers: {Location: {$ref: "#/components/headers/Location"}}}
        "409": {description: "`dependents_found`: Objects of the database depend on a column that would change. `already_exists`: The table has another migration."}
  /api/v1/migrations/{id}:
    patch:
      requestBody: {content: {application/json: {example: {pause_ms: 200}}}}
  /api/v1/migrations/{id}/pause:
    post: {responses: {"409": {$ref: "#/components/responses/WrongState"}}}
  /api/v1/migrations/{id}/resume:
    post: {responses: {"409": {$ref: "#/components/responses/WrongState"}}}
  /api/v1/migrations/{id}/retry:
    post: {responses: {"409": {$ref: "#/components/responses/WrongState"}}}
  /api/v1/migrations/{id}/cancel:
    post: {responses: {"409": {$ref: "#/components/responses/WrongState"}}}
  /api/v1/migrations/{id}/drop-guard:
    post: {responses: {"409": {$ref: "#/components/responses/WrongState"}}}
  /api/v1/migrations/{id}/finalize:
    post: {responses: {"202": {description: It goes on in the background.}, "409": {$ref: "#/components/responses/WrongState"}}}
  /api/v1/migrations/{id}/tighten:
    post: {responses: {"202": {description: It goes on in the background.}, "409": {$ref: "#/components/responses/WrongState"}}}

components:
  parameters:
    If-None-Match: {name: If-None-Match, in: header, description: The `ETag` of a copy that the client has., schema: {type: string}}
  headers:
    ETag: {description: This version's tag., schema: {type: string}}
    Holdfast-Commit: {description: The commit that was read., schema: {type: string}}
    Holdfast-Entry-Type: {description: What is at the path., schema: {$ref: "#/components/schemas/EntryType"}}
    Link: {description: 'The next page, as `<url>; rel="next"`. The last page has none.', schema: {type: string}}
    Location: {description: Where to read it., schema: {type: string}}
    Retry-After: {description: Seconds to wait before trying again., schema: {type: integer}}
  responses:
    BeforeRefLog: {description: "`invalid_state`: `at` is further back than the ref log."}
    Denied: {description: "`forbidden`: The token's scope is too weak. `ref_denied`: The token's refs, a rule or the push check refuses the change of `ref`."}
    OlderNode: {description: "`invalid_state`: A node of an older version may be running, which would not enforce this."}
    RefConflict: {description: "`ref_conflict`: A ref is not as expected. See `ref` and `actual_sha`. `idempotency_key_reused`: The key was used for another request."}
    NotModified: {description: The client's copy is still good.}
    NameTaken: {description: "`already_exists`: Another repository has that name."}
    CannotCreate: {description: "`already_exists`: Another repository has that name. `idempotency_key_reused`: The key was used for another request. `invalid_state`: A node of an older version may be running."}
    WrongState: {description: "`invalid_state`: Its state does not allow this."}
    Status400: {description: "`invalid_argument`: The request is wrong, and changed nothing. `field` says where."}
    Status401: {description: "`unauthenticated`: The token is missing, unknown, revoked or expired."}
    Status403: {description: "`forbidden`: The token's scope is too weak."}
    Status404: {description: "`repository_not_found`: The token can see no such repository. `not_found`: Something else is not there."}
    Status412: {description: "`precondition_failed`: It has changed since it was read."}
    Status413: {description: "`too_large`: The request is past a limit, or its new objects would pass the repository's quota."}
    Status429: {description: "`resource_exhausted`: A node is overloaded, or its disk is full."}
    Status500: {description: "`corrupt`: The repository is damaged. `internal`: A fault in Holdfast."}
    Status503: {description: "`unavailable`: A node or a store cannot be reached. So it is with `circuit_open`, `lease_held` and `lease_unavailable`."}
    Status504: {description: "`timeout`: No answer came in time, so a write may or may not have been made."}
  schemas:
    ErrorCode: {type: string}
    KeepAroundRequest: {properties: {shas: {items: {type: [string, "null"]}}}}
    Problem:
      description: Every error, as RFC 9457 has it.
      type: object
      required: [status, code, retryable, detail]
      properties:
        status: {type: integer}
        code: {$ref: "#/components/schemas/ErrorCode"}
        retryable: {type: boolean, description: Whether the same request may succeed later.}
        detail: {type: string, description: "The cause and the remedy, for people."}
        field: {type: string, description: The field or parameter that is wrong.}
        ref: {type: string, description: The ref that could not be changed.}
        actual_sha: {type: [string, "null"], description: "With `ref_conflict`: the ref's value, or null if there is no such ref. With `merge_conflict`: the target's tip."}
        conflicts: {type: array, items: {$ref: "#/components/schemas/Conflict"}, description: "With `merge_conflict`: at most 1,000."}
        unstored_blobs: {type: object, additionalProperties: {type: string}, description: "With `merge_conflict`: the versions that only the merge has, by SHA and in Base64, up to 4 MiB."}
        resume_after: {type: integer, format: int64, description: Where the event feed can be taken up again.}
        dependents: {type: array, items: {$ref: "#/components/schemas/Dependent"}, description: "With `dependents_found`: what to acknowledge, at most 100."}
        imported: {type: integer, format: int64, description: "From an import of notes: how many were stored before it failed."}
        repository_ids: {type: array, items: {type: integer, format: int64}, description: "From forgetting a node: up to 100 repositories whose last current copy it has."}
        reason: {type: string, enum: [paused, contended], description: "With `unavailable`: keep-around is paused, or other work on the repository got in the way."}

# The example of every field with that name.
x-field-examples:
  id: 1
  repository_id: 1
  generation: 12
  virtual_storage: default
  relative_path: team/app.git
  replica_path: "@holdfast/6b/86/1"
  default_branch: main
  replication_factor: 3
  clone_url: https://git.example.com/git/default/team/app.git
  stable_clone_url: https://git.example.com/git/-/1.git
  sha: 9fceb02d0ae598e95dc970b74767f19372d61af8
  old_sha: 1a410efbd13591db07496601ebc7a059dd55cfe9
  new_sha: 9fceb02d0ae598e95dc970b74767f19372d61af8
  tree: 4b825dc642cb6eb9a060e54bf8d69288fbee4904
  owner: merge_request/42
  source: merge_request
  actor: ci
  node: a
  mode: "100644"
