openapi: 3.1.0
info:
  title: scanfit
  version: 0.1.0
  description: |
    Turns 3D scans into measured geometry. Upload a point cloud, run a job on it, and read back shapes and labels.

    - Every length is in the cloud's own frame and units.
    - A 2xx reply to a POST means that the thing is on disk, and survives a crash or a power loss.
    - The same input and options give the same result at any thread count, on one release and kind of processor.
    - On loopback with no token set, the API is open, and refuses a request whose `Host` or `Origin` is foreign.
      Otherwise it needs a token, which sees only its owner's files and jobs: those of others are a 404.
    - A 429 has `Retry-After`, in seconds. Every reply has `X-Request-Id`, which finds its line in the service's log.
    - An unknown field, option or query parameter is a 422 that names it.
servers:
  - url: .
security:
  - token: []
tags:
  - name: clouds
    description: Uploaded point clouds.
  - name: priors
    description: Uploaded designs, which guide a reconstruction.
  - name: uploads
    description: Clouds and priors sent in a way that can be resumed, by tus 1.0.
  - name: jobs
    description: Fits, their progress and their results.
  - name: tokens
    description: Expiring tokens, to hand to a browser.
  - name: webhooks
    description: Signed calls to your server when a job ends.
  - name: service
    description: The service itself.

paths:
  /healthz:
    get:
      tags: [service]
      operationId: getHealth
      security: []
      summary: Whether the service is alive
      responses:
        "200": {$ref: "#/components/responses/Health"}
        4XX: {$ref: "#/components/responses/Refusal"}
  /readyz:
    get:
      tags: [service]
      operationId: getReadiness
      security: []
      summary: Whether the service can take work
      description: A 503 while the database, the blob store or the disk fails, the disk is full, or the service drains.
      responses:
        "200": {$ref: "#/components/responses/Health"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
  /metrics:
    get:
      tags: [service]
      operationId: getMetrics
      summary: Metrics, for Prometheus
      description: Any owner's token will do. The figures are the whole service's, and name no owner.
      responses:
        "200": {description: Prometheus's text format., content: {text/plain: {schema: {type: string}}}}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
  /openapi.yaml:
    get:
      tags: [service]
      operationId: getSpec
      security: []
      summary: This document
      responses:
        "200":
          description: The OpenAPI description.
          content:
            application/yaml:
              schema: {type: string}
        4XX: {$ref: "#/components/responses/Refusal"}
  /:
    get:
      tags: [service]
      operationId: getDashboard
      security: []
      summary: The dashboard
      responses:
        "200": {description: The file., content: {text/html: {schema: {type: string}}}}
        4XX: {$ref: "#/components/responses/Refusal"}
  /dashboard.js:
    get:
      tags: [service]
      operationId: getDashboardScript
      security: []
      summary: The dashboard's script
      responses:
        "200": {description: The file., content: {text/javascript: {schema: {type: string}}}}
        4XX: {$ref: "#/components/responses/Refusal"}
  /dashboard.css:
    get:
      tags: [service]
      operationId: getDashboardStyle
      security: []
      summary: The dashboard's style sheet
      responses:
        "200": {description: The file., content: {text/css: {schema: {type: string}}}}
        4XX: {$ref: "#/components/responses/Refusal"}
  /icon.svg:
    get:
      tags: [service]
      operationId: getDashboardIcon
      security: []
      summary: The dashboard's icon
      responses:
        "200": {description: The file., content: {image/svg+xml: {schema: {type: string}}}}
        4XX: {$ref: "#/components/responses/Refusal"}

  /v1/clouds:
    post:
      tags: [clouds]
      operationId: createCloud
      summary: Upload a cloud
      description: The body is the file. Its format comes from its content, whatever its name or `Content-Type`.
      parameters:
        - {name: name, in: query, schema: {$ref: "#/components/schemas/Name"}}
        - name: units
          in: query
          description: Overrides the file's own.
          schema: {$ref: "#/components/schemas/Unit"}
        - name: intrinsics
          in: query
          description: For a depth image, as `fx=…&fy=…&cx=…&cy=…`.
          style: form
          explode: true
          schema: {$ref: "#/components/schemas/Intrinsics"}
        - $ref: "#/components/parameters/ContentEncoding"
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "201":
          description: The cloud is read and stored.
          headers:
            Location: {$ref: "#/components/headers/Location"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Cloud"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
    get:
      tags: [clouds]
      operationId: listClouds
      summary: List clouds, newest first
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of clouds.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items:
                    type: array
                    items:
                      oneOf: [{$ref: "#/components/schemas/Cloud"}, {$ref: "#/components/schemas/UnreadFile"}]
                  next: {$ref: "#/components/schemas/Next"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
  /v1/clouds/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      tags: [clouds]
      operationId: getCloud
      summary: Describe a cloud
      responses:
        "200":
          description: The cloud.
          content:
            application/json:
              schema:
                oneOf: [{$ref: "#/components/schemas/Cloud"}, {$ref: "#/components/schemas/UnreadFile"}]
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
    delete:
      tags: [clouds]
      operationId: deleteCloud
      summary: Delete a cloud
      description: A 409 while an unfinished job needs it. Finished jobs keep their results and labels.
      responses:
        "204": {description: The cloud is gone.}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
  /v1/clouds/{id}/preview:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      tags: [clouds]
      operationId: getCloudPreview
      summary: Get a thinned copy of a cloud, for viewing
      description: A 422 for a cloud in degrees, and a 409 for one that is still processing.
      parameters:
        - $ref: "#/components/parameters/Points"
      responses:
        "200": {$ref: "#/components/responses/Preview"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/priors:
    post:
      tags: [priors]
      operationId: createPrior
      summary: Upload a prior
      description: |
        The body is the file: STEP, IFC, PCF, STL, OBJ or GLB of at most 2 GiB, or JSON of at most 128 MiB in the form
        of `Design`, as any result is. Its format comes from its content, and it may be gzipped. Elements that give no
        shape are listed in `skipped`; a file with no shape at all is a 422.
      parameters:
        - {name: name, in: query, schema: {$ref: "#/components/schemas/Name"}}
        - name: units
          in: query
          description: Overrides the file's own.
          schema: {$ref: "#/components/schemas/Unit"}
        - $ref: "#/components/parameters/ContentEncoding"
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
          application/json:
            schema: {$ref: "#/components/schemas/Design"}
      responses:
        "201":
          description: The prior is read and stored.
          headers:
            Location: {$ref: "#/components/headers/Location"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Prior"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
    get:
      tags: [priors]
      operationId: listPriors
      summary: List priors, newest first
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of priors.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items:
                    type: array
                    items:
                      oneOf: [{$ref: "#/components/schemas/PriorSummary"}, {$ref: "#/components/schemas/UnreadFile"}]
                  next: {$ref: "#/components/schemas/Next"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
  /v1/priors/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      tags: [priors]
      operationId: getPrior
      summary: Describe a prior
      responses:
        "200":
          description: The prior.
          content:
            application/json:
              schema:
                oneOf: [{$ref: "#/components/schemas/Prior"}, {$ref: "#/components/schemas/UnreadFile"}]
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
    delete:
      tags: [priors]
      operationId: deletePrior
      summary: Delete a prior
      description: A 409 while an unfinished job needs it. Finished jobs keep their reports.
      responses:
        "204": {description: The prior is gone.}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/uploads:
    options:
      tags: [uploads]
      operationId: describeUploads
      security: []
      summary: What the service supports of tus
      responses:
        "204":
          description: Its version, extensions and limit.
          headers:
            Tus-Version: {required: true, schema: {type: string, const: 1.0.0}}
            Tus-Extension: {required: true, schema: {type: string, const: "creation,expiration,termination"}}
            Tus-Max-Size: {required: true, schema: {$ref: "#/components/schemas/Count"}}
        4XX: {$ref: "#/components/responses/Refusal"}
    post:
      tags: [uploads]
      operationId: createUpload
      summary: Begin a resumable upload
      description: |
        The last segment of `Location` is the id of a cloud or prior, whose `status` is `processing` until all its bytes
        have come and been read, and then `ready` or `failed`. A job may name it at once, and waits for it. On these
        paths, `X-HTTP-Method-Override` takes the place of the method. A 429 if the owner has too many that are
        `processing`.
      parameters:
        - $ref: "#/components/parameters/TusResumable"
        - {name: Upload-Length, in: header, required: true, schema: {$ref: "#/components/schemas/Count"}}
        - name: Upload-Metadata
          in: header
          description: |
            Pairs of a key, a space and a value in base64, with commas between. The keys are `kind` (`cloud`, the
            default, or `prior`), the query parameters of that kind's plain upload, and `temporary`: with `true`, the
            file goes with the last job that uses it, and expires until one does. `filename` stands in for `name`, and
            `filetype`, `type` and `relativePath` are ignored.
          schema: {type: string, maxLength: 4095}
      responses:
        "201":
          description: The upload is ready for its bytes.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Upload-Expires: {$ref: "#/components/headers/UploadExpires"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
  /v1/uploads/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
      - $ref: "#/components/parameters/TusResumable"
    head:
      tags: [uploads]
      operationId: getUpload
      summary: Find where to resume
      responses:
        "200":
          description: How far the upload has come.
          headers:
            Upload-Offset: {$ref: "#/components/headers/UploadOffset"}
            Upload-Length: {required: true, schema: {$ref: "#/components/schemas/Count"}}
            Upload-Metadata: {description: As it was sent., schema: {type: string}}
            Upload-Expires: {$ref: "#/components/headers/UploadExpires"}
        4XX: {description: "Refused. A 404 once the upload has expired or been deleted."}
        5XX: {description: The service is at fault.}
    patch:
      tags: [uploads]
      operationId: continueUpload
      summary: Send bytes
      description: |
        What comes before a cut is kept. A 409 if the offset is not the upload's, or if a later request takes over.
      parameters:
        - {name: Upload-Offset, in: header, required: true, schema: {$ref: "#/components/schemas/Count"}}
      requestBody:
        required: true
        content:
          application/offset+octet-stream:
            schema: {type: string, format: binary}
      responses:
        "204":
          description: The bytes are on disk.
          headers:
            Upload-Offset: {$ref: "#/components/headers/UploadOffset"}
            Upload-Expires: {$ref: "#/components/headers/UploadExpires"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
    delete:
      tags: [uploads]
      operationId: deleteUpload
      summary: Delete an upload and its file
      description: A 409 while an unfinished job needs it.
      responses:
        "204": {description: Both are gone.}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/jobs:
    post:
      tags: [jobs]
      operationId: createJob
      summary: Start a job
      description: As JSON with the ids of uploaded clouds, or as a form that brings its files.
      parameters:
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/ContentEncoding"
        - name: Idempotency-Key
          in: header
          description: |
            Repeating a request with its key gives the first job, for as long as that exists. With a different request
            it is a 422.
          schema: {type: string, minLength: 1, maxLength: 255}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/JobRequest"}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/JobForm"}
            encoding:
              options: {contentType: application/json}
              metadata: {contentType: application/json}
              intrinsics: {contentType: application/json}
      responses:
        "201":
          description: The job ended during the wait. Its `status` says how.
          headers:
            Location: {$ref: "#/components/headers/Location"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        "202":
          description: The job is stored, and will run.
          headers:
            Location: {$ref: "#/components/headers/Location"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
    get:
      tags: [jobs]
      operationId: listJobs
      summary: List jobs, newest first
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/JobStatus"}}
      responses:
        "200":
          description: A page of jobs, without their results.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next: {$ref: "#/components/schemas/Next"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
  /v1/jobs/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      tags: [jobs]
      operationId: getJob
      summary: Get a job, with its result
      parameters:
        - $ref: "#/components/parameters/Prefer"
      responses:
        "200": {$ref: "#/components/responses/Job"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
    delete:
      tags: [jobs]
      operationId: deleteJob
      summary: Delete a job
      description: An unfinished job is canceled. Files that came in a form go with the last job that uses them.
      responses:
        "204": {description: The job is gone.}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
  /v1/jobs/{id}/cancel:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      tags: [jobs]
      operationId: cancelJob
      summary: Cancel a job
      description: The job ends at once and keeps nothing. One that has ended already stays as it is.
      responses:
        "200": {$ref: "#/components/responses/Job"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
  /v1/jobs/{id}/stop:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      tags: [jobs]
      operationId: stopJob
      summary: End a reconstruction early
      description: |
        The job succeeds with its best model so far and `partial: true`; a queued one does so once it has its first
        model. One that has ended stays as it is. A 422 for other types of job.
      parameters:
        - $ref: "#/components/parameters/Prefer"
      responses:
        "200": {$ref: "#/components/responses/Job"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
  /v1/jobs/{id}/labels:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      tags: [jobs]
      operationId: getLabels
      security: [{token: []}, {link: []}]
      summary: Get each record's shape
      description: |
        One entry for each record of the uploaded file, in its order, dropped records included: an index into the
        result's `shapes`, or -1. Several clouds follow one another. A 409 unless the job has succeeded.
      responses:
        "200":
          description: JSON, unless `Accept` names `application/octet-stream`.
          content:
            application/json:
              schema: {type: array, items: {type: integer, minimum: -1}}
            application/octet-stream:
              schema: {type: string, format: binary, description: Little-endian int32.}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
  /v1/jobs/{id}/preview:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      tags: [jobs]
      operationId: getJobPreview
      security: [{token: []}, {link: []}]
      summary: Get a thinned copy of a job's points, with labels and distances
      description: Keeps to any `region`. A 409 unless the job has succeeded and its clouds still exist.
      parameters:
        - $ref: "#/components/parameters/Points"
      responses:
        "200": {$ref: "#/components/responses/Preview"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
  /v1/jobs/{id}/export/{format}:
    parameters:
      - $ref: "#/components/parameters/Id"
      - name: format
        in: path
        required: true
        schema: {enum: [step, ifc, pcf, glb, ply, csv]}
    get:
      tags: [jobs]
      operationId: getExport
      security: [{token: []}, {link: []}]
      summary: Download the result as a file
      description: |
        The file is made as it is sent, and is the same each time. docs/exports.md says what each format holds.

        A 409 unless the job has succeeded, and for `ply` once a cloud of the job has been deleted. A 422 for `pcf`
        where the result has no runs, and for `step`, `ifc`, `pcf` and `glb` where it has no shapes or `needs_units`.
      responses:
        "200":
          description: The file.
          headers:
            Content-Disposition: {required: true, schema: {type: string}, description: Names it after the job.}
          content:
            model/step:
              schema: {type: string, format: binary, description: "`step`: AP214 solids and sheets."}
            application/x-step:
              schema: {type: string, format: binary, description: "`ifc`: IFC4."}
            text/plain:
              schema: {type: string, description: "`pcf`: the pipe runs."}
            model/gltf-binary:
              schema: {type: string, format: binary, description: "`glb`: a named mesh for each shape."}
            application/octet-stream:
              schema: {type: string, format: binary, description: "`ply`: the points with their labels."}
            text/csv:
              schema: {type: string, description: "`csv`: the report and the additions, or the shapes where there is no report."}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
  /v1/jobs/{id}/events:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      tags: [jobs]
      operationId: getJobEvents
      security: [{token: []}, {link: []}]
      summary: Follow a job
      description: The stream starts with the job's present state, and ends after its final one.
      parameters:
        - $ref: "#/components/parameters/LastEventId"
      responses:
        "200": {$ref: "#/components/responses/Events"}
        "204": {description: The client has seen the final event.}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
  /v1/events:
    get:
      tags: [jobs]
      operationId: getEvents
      summary: Follow all jobs
      description: Changes from now on, or since `Last-Event-ID`. The stream does not end.
      parameters:
        - $ref: "#/components/parameters/LastEventId"
      responses:
        "200": {$ref: "#/components/responses/Events"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/tokens:
    post:
      tags: [tokens]
      operationId: createToken
      summary: Derive an expiring token
      description: |
        The new token has the same owner and rights as the one that asks, but for the webhook secret. It never outlives
        that one, and is revoked with it. A 403 while the API is open.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                expires_in: {type: integer, minimum: 1, maximum: 2592000, default: 3600, description: Seconds.}
      responses:
        "201":
          description: The token, which cannot be shown again.
          content:
            application/json:
              schema:
                type: object
                required: [id, token, owner, expires_at]
                properties:
                  id: {type: string, description: Names it in `scanfit token list` and `revoke`; not a secret.}
                  token: {type: string}
                  owner: {type: string}
                  expires_at: {$ref: "#/components/schemas/Time"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}

  /v1/webhook-secret:
    get:
      tags: [webhooks]
      operationId: getWebhookSecret
      summary: The secret that signs this owner's webhooks
      description: A 403 for a token from `POST /v1/tokens`.
      responses:
        "200": {$ref: "#/components/responses/WebhookSecret"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}
    post:
      tags: [webhooks]
      operationId: replaceWebhookSecret
      summary: Replace that secret
      description: For a day, webhooks carry a signature by the secret before it too.
      responses:
        "200": {$ref: "#/components/responses/WebhookSecret"}
        4XX: {$ref: "#/components/responses/Refusal"}
        5XX: {$ref: "#/components/responses/Fault"}

webhooks:
  jobEnded:
    post:
      tags: [webhooks]
      operationId: jobEnded
      summary: A job has ended
      description: Sent to the job's `webhook` at least once, and signed as Standard Webhooks 1.0 describes.
      security: []
      parameters:
        - {name: webhook-id, in: header, required: true, schema: {type: string}, description: The same in every try.}
        - {name: webhook-timestamp, in: header, required: true, schema: {type: integer}}
        - {name: webhook-signature, in: header, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/JobEvent"}
      responses:
        2XX: {description: Delivered. After any other reply it is tried again for three days.}
        "410": {description: Not wanted; it is not tried again.}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: From `SCANFIT_TOKEN`, `scanfit token create` or `POST /v1/tokens`. Not needed while the API is open.
    link:
      type: apiKey
      in: query
      name: signature
      description: Comes in a job's `links`. It reads that one path for 15 minutes, and ends with its token.

  parameters:
    TusResumable:
      name: Tus-Resumable
      in: header
      required: true
      description: Any other version, or none, is a 412.
      schema: {type: string, const: 1.0.0}
    Id: {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
    Cursor: {name: cursor, in: query, description: The `next` of the page before., schema: {type: string}}
    Points:
      name: points
      in: query
      description: How many to send, if there are that many. A service sends at most about 1,000 for each MiB that it has.
      schema: {type: integer, minimum: 1, maximum: 5000000, default: 1000000}
    ContentEncoding: {name: Content-Encoding, in: header, schema: {type: string, enum: [gzip, identity]}}
    Prefer:
      name: Prefer
      in: header
      description: With `wait=N`, the reply comes as soon as the job ends, or after N seconds (at most 3600).
      schema: {type: string}
      example: wait=30
    LastEventId:
      name: Last-Event-ID
      in: header
      description: The id of the last event received. An `EventSource` sends it when it reconnects.
      schema: {type: string}

  headers:
    UploadOffset:
      description: How many bytes are stored.
      required: true
      schema: {$ref: "#/components/schemas/Count"}
    UploadExpires:
      description: When the upload will be cleared if no more bytes come, as an HTTP date. Absent once it never will.
      schema: {type: string}
    Location:
      description: The path of what was made, after any `--public-url`.
      required: true
      schema: {type: string}

  responses:
    Health:
      description: It is.
      content:
        application/json:
          schema:
            type: object
            required: [status, version]
            properties:
              status: {const: ok}
              version: {type: string}
    Job:
      description: The job.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Job"}
    Events:
      description: |
        Server-sent events, each named `progress` or after a final status: `succeeded`, `failed` or `canceled`. Each has
        an `id`, and as its `data` the job without its result. States that pass quickly may be skipped, but never the
        latest. A comment is sent after ten quiet seconds.
      content:
        text/event-stream:
          schema: {type: string}
    Preview:
      description: |
        Some of the points, spread evenly over the surfaces, in file order. All numbers are little-endian.

        - Bytes 0 to 3: `SFP1`.
        - Three uint32: `count`, the number of points before thinning, and 1 if labels and distances follow, else 0.
        - Three float64: the origin.
        - From byte 40, for each of `count` points, three float32: x, y and z, less the origin.
        - For a job, `count` int32: an index into the result's `shapes`, or -1.
        - For a job, `count` float32: the distance from that shape, or NaN.
      content:
        application/octet-stream:
          schema: {type: string, format: binary}
    WebhookSecret:
      description: The secret, as the Standard Webhooks libraries take it.
      content:
        application/json:
          schema:
            type: object
            required: [secret]
            properties:
              secret: {type: string, pattern: ^whsec_}
    Refusal:
      description: The request is the cause, and nothing has changed.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Fault:
      description: The service is the cause.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}

  schemas:
    Id: {type: string, description: Opaque and unguessable.}
    Name: {type: string, description: At most 1000 bytes.}
    Time: {type: string, format: date-time}
    OptionalTime: {type: [string, "null"], format: date-time}
    Next: {type: [string, "null"], description: The cursor of the next page; null on the last.}
    Unit: {type: string, enum: [m, cm, mm, in, ft, us_ft]}
    KnownUnit:
      description: Null where neither the request nor the file gives one.
      anyOf: [{$ref: "#/components/schemas/Unit"}, {type: "null"}]
    Count: {type: integer, minimum: 0}
    Positive: {type: number, exclusiveMinimum: 0}
    Length: {type: number, minimum: 0}
    Sigma: {type: [number, "null"], minimum: 0, description: A standard error; null where the points set no bound.}
    Vector: {type: array, items: {type: number}, minItems: 3, maxItems: 3}
    Size: {type: array, items: {$ref: "#/components/schemas/Positive"}, minItems: 3, maxItems: 3}
    Rotation:
      description: Three rows. The columns are the box's axes, and the determinant is +1.
      type: array
      items: {$ref: "#/components/schemas/Vector"}
      minItems: 3
      maxItems: 3
    Polygon:
      description: A closed loop; the last vertex does not repeat the first.
      type: array
      items: {$ref: "#/components/schemas/Vector"}
    Warnings: {type: array, items: {type: string}}
    Metadata: {type: object, additionalProperties: true, description: The client's own; the job shows it unchanged.}

    Problem:
      description: An error, after RFC 9457.
      type: object
      required: [type, title, status, detail]
      properties:
        type:
          description: Stable, for programs to act on.
          type: string
          enum:
            - urn:scanfit:problem:malformed-request # 400
            - urn:scanfit:problem:unauthorized # 401
            - urn:scanfit:problem:forbidden # 403
            - urn:scanfit:problem:not-found # 404
            - urn:scanfit:problem:method-not-allowed # 405
            - urn:scanfit:problem:too-slow # 408
            - urn:scanfit:problem:in-use # 409
            - urn:scanfit:problem:no-result # 409
            - urn:scanfit:problem:file-not-ready # 409
            - urn:scanfit:problem:wrong-offset # 409
            - urn:scanfit:problem:upload-expired # 422
            - urn:scanfit:problem:unsupported-version # 412
            - urn:scanfit:problem:too-large # 413
            - urn:scanfit:problem:unsupported-media # 415
            - urn:scanfit:problem:invalid-request # 422
            - urn:scanfit:problem:idempotency-key-reused # 422
            - urn:scanfit:problem:bad-input # 422
            - urn:scanfit:problem:past-limit # 422
            - urn:scanfit:problem:no-fit # 422
            - urn:scanfit:problem:busy # 429
            - urn:scanfit:problem:queue-full # 429
            - urn:scanfit:problem:internal # 500
            - urn:scanfit:problem:crashed # 500
            - urn:scanfit:problem:out-of-memory # 503
            - urn:scanfit:problem:not-ready # 503
            - urn:scanfit:problem:out-of-space # 507
        title: {type: string}
        status: {type: integer, description: "The HTTP status. In a job's error, 422 means that the input is the cause."}
        detail: {type: string, description: "The cause, and what to do."}

    Intrinsics:
      description: A depth camera's pinhole model, in pixels.
      type: object
      additionalProperties: false
      required: [fx, fy, cx, cy]
      properties:
        fx: {$ref: "#/components/schemas/Positive"}
        fy: {$ref: "#/components/schemas/Positive"}
        cx: {type: number}
        cy: {type: number}
        depth_scale:
          $ref: "#/components/schemas/Positive"
          description: Cloud units for each step of a pixel's value, below 100. Without it a step is 1 mm, in metres.

    Cloud:
      type: object
      required: [id, name, format, units, crs, status, points, dropped, bounds, warnings, created_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: [string, "null"]}
        format: {type: string, examples: [ply]}
        units: {$ref: "#/components/schemas/KnownUnit"}
        crs: {type: [string, "null"], description: The coordinate system that the file names.}
        status: {type: string, enum: [ready]}
        points: {$ref: "#/components/schemas/Count", description: Usable records.}
        dropped: {$ref: "#/components/schemas/Count", description: "The others: not finite, invalid, or no return."}
        bounds:
          type: object
          required: [min, max]
          properties:
            min: {$ref: "#/components/schemas/Vector"}
            max: {$ref: "#/components/schemas/Vector"}
        warnings: {$ref: "#/components/schemas/Warnings"}
        created_at: {$ref: "#/components/schemas/Time"}

    UnreadFile:
      description: The file of a resumable upload, until it is ready.
      type: object
      required: [id, name, status, created_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: [string, "null"]}
        status: {type: string, enum: [processing, failed]}
        error: {$ref: "#/components/schemas/Problem", description: Once it has failed.}
        created_at: {$ref: "#/components/schemas/Time"}

    PriorSummary:
      type: object
      required: [id, name, format, units, status, counts, warnings, created_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: [string, "null"]}
        format: {type: string, enum: [json, step, ifc, pcf, stl, obj, glb]}
        units: {$ref: "#/components/schemas/KnownUnit", description: "Null stands for those of a job's cloud."}
        status: {type: string, enum: [ready]}
        counts:
          type: object
          required: [shapes, elements, skipped]
          properties:
            shapes: {$ref: "#/components/schemas/Count"}
            elements: {$ref: "#/components/schemas/Count"}
            skipped: {$ref: "#/components/schemas/Count"}
        warnings: {$ref: "#/components/schemas/Warnings"}
        created_at: {$ref: "#/components/schemas/Time"}
    Prior:
      allOf:
        - $ref: "#/components/schemas/PriorSummary"
        - $ref: "#/components/schemas/Design"
        - {type: object, required: [connections, elements, skipped]}
    Design:
      description: Other members are ignored, so a result, or a job with its result, is a design too.
      type: object
      required: [shapes]
      properties:
        units: {$ref: "#/components/schemas/KnownUnit"}
        shapes: {type: array, items: {$ref: "#/components/schemas/DesignShape"}, minItems: 1}
        connections: {$ref: "#/components/schemas/Connections"}
        elements:
          description: Describes the elements that the shapes name.
          type: array
          items:
            type: object
            required: [id]
            properties:
              id: {type: string}
              name: {type: [string, "null"]}
              class: {type: [string, "null"]}
              pipework:
                description: Else its shapes move as one. By default only a lone cylinder, cone or torus is pipework.
                type: boolean
        skipped:
          description: The file's elements that gave no shape.
          type: array
          items:
            type: object
            required: [id, reason]
            properties:
              id: {type: string}
              name: {type: [string, "null"]}
              class: {type: [string, "null"]}
              reason: {type: string}
              physical: {type: boolean, description: "It has a surface, and so is `not_checked` in a report."}
    DesignShape:
      description: The parameters that define a `Shape` of its type. A cuboid's `rotation` and a plane's `holes` are optional.
      type: object
      required: [type]
      additionalProperties: true
      properties:
        type: {type: string, enum: [plane, cylinder, sphere, cone, torus, cuboid]}
        id: {type: string, description: "By default its type and place, such as `cylinder-7`."}
        element: {type: string, description: "Without one it is an element itself, and may have a `name` and `class`."}
    Connections:
      type: array
      items:
        type: object
        required: [a, b]
        properties:
          a: {type: string, description: "A shape's id. At a tee, the branch."}
          b: {type: string}
          kind: {type: string, enum: [tangent, tee, contact]}
    Motion:
      description: A rigid motion, as the rows of a 4×4 matrix.
      type: array
      items: {type: array, items: {type: number}, minItems: 4, maxItems: 4}
      minItems: 4
      maxItems: 4

    JobType:
      description: |
        - `cuboid` fits one box to a cloud that is mostly that box, and fails where no box explains it.
        - `cuboids` finds every box in a scene, and the planes that they stand on.
        - `segment` splits a cloud into planes, cylinders, spheres, cones and tori.
        - `reconstruct` builds a connected as-built model and, given a prior, reports what differs from it.
      type: string
      enum: [cuboid, cuboids, segment, reconstruct]
    JobStatus: {type: string, enum: [queued, running, succeeded, failed, canceled]}
    CloudIds:
      description: One cloud, or registered scans of one site that are taken as one.
      oneOf:
        - $ref: "#/components/schemas/Id"
        - {type: array, items: {$ref: "#/components/schemas/Id"}, minItems: 1, maxItems: 1000, uniqueItems: true}

    JobRequest:
      description: At most 1 MiB, nested at most 32 levels deep.
      type: object
      additionalProperties: false
      required: [type, cloud]
      properties:
        type: {$ref: "#/components/schemas/JobType"}
        cloud: {$ref: "#/components/schemas/CloudIds"}
        prior: {type: [string, "null"], description: "A prior's id, for `reconstruct`."}
        options: {$ref: "#/components/schemas/Options"}
        name: {$ref: "#/components/schemas/Name"}
        metadata: {$ref: "#/components/schemas/Metadata"}
        webhook: {$ref: "#/components/schemas/Webhook"}
    JobForm:
      description: The fields other than files may total 1 MiB. An empty one counts as absent.
      type: object
      additionalProperties: false
      required: [type, cloud]
      properties:
        type: {$ref: "#/components/schemas/JobType"}
        cloud:
          description: A file, which may be gzipped. Repeat the part for several scans of one site.
          type: array
          items: {type: string, format: binary}
          minItems: 1
          maxItems: 1000
        units: {$ref: "#/components/schemas/Unit", description: Of every cloud; overrides the files' own.}
        intrinsics: {$ref: "#/components/schemas/Intrinsics"}
        prior: {type: string, format: binary, description: "For `reconstruct`: a file, as for `POST /v1/priors`."}
        options: {$ref: "#/components/schemas/Options"}
        name: {$ref: "#/components/schemas/Name"}
        metadata: {$ref: "#/components/schemas/Metadata"}
        webhook: {$ref: "#/components/schemas/Webhook"}

    Options:
      description: Those of the job's type. None is needed for a good result.
      anyOf:
        - $ref: "#/components/schemas/CuboidOptions"
        - $ref: "#/components/schemas/CuboidsOptions"
        - $ref: "#/components/schemas/SegmentOptions"
        - $ref: "#/components/schemas/ReconstructOptions"
    CommonOptions:
      type: object
      properties:
        noise: {$ref: "#/components/schemas/Positive", description: The standard deviation; estimated when absent.}
        seed: {$ref: "#/components/schemas/Count"}
        region:
          description: A box to keep to; points outside it stay unlabelled. A fitted cuboid can be sent as it is.
          type: object
          required: [center, size]
          additionalProperties: true
          properties:
            center: {$ref: "#/components/schemas/Vector"}
            size: {$ref: "#/components/schemas/Size"}
            rotation: {$ref: "#/components/schemas/Rotation"}
        spacing:
          $ref: "#/components/schemas/Positive"
          description: >-
            Fits on a copy thinned to this, and still labels every point. It is passed over where the copy would hold
            more than about half of the points.
        stations:
          description: Scanner positions, in place of those in the file.
          type: array
          items: {$ref: "#/components/schemas/Vector"}
    CuboidOptions:
      allOf:
        - $ref: "#/components/schemas/CommonOptions"
        - type: object
          properties:
            size: {$ref: "#/components/schemas/Size", description: "Three known edge lengths, in any order."}
      unevaluatedProperties: false
    CuboidsOptions:
      allOf:
        - $ref: "#/components/schemas/CommonOptions"
        - type: object
          properties:
            min_size: {$ref: "#/components/schemas/Positive", description: Leaves out boxes with a shorter edge.}
            max_size: {$ref: "#/components/schemas/Positive", description: Leaves out boxes with a longer edge.}
      unevaluatedProperties: false
    SegmentOptions:
      allOf:
        - $ref: "#/components/schemas/CommonOptions"
        - type: object
          properties:
            method:
              description: "`sct_net` starts from the groups of a trained network. `auto` is `geometric`."
              type: string
              enum: [auto, geometric, sct_net]
              default: auto
            refine:
              description: >-
                False returns the network's own groups, each with a fitted shape. It makes `auto` mean
                `sct_net`, and fails a job whose method is `geometric`.
              type: boolean
              default: true
            types:
              description: The types to report; all of them when absent.
              type: array
              items: {type: string, enum: [plane, cylinder, sphere, cone, torus]}
              minItems: 1
            min_points: {$ref: "#/components/schemas/Count", description: The smallest shape to report.}
      unevaluatedProperties: false
    ReconstructOptions:
      allOf:
        - $ref: "#/components/schemas/CommonOptions"
        - type: object
          properties:
            tolerance: {$ref: "#/components/schemas/Positive", description: "An element further than this from its design has moved; 25 mm."}
            max_shift: {$ref: "#/components/schemas/Positive", description: "How far from its design to look for one; 0.5 m."}
            max_angle_deg: {type: number, exclusiveMinimum: 0, maximum: 90, default: 10}
            transform: {$ref: "#/components/schemas/Motion", description: "From the prior, in the cloud's units, to the cloud."}
            align: {type: boolean, default: false, description: "Finds the transform, or refines the one given."}
            only_prior: {type: boolean, default: false, description: Leaves out what the prior lacks.}
            time_limit_s: {$ref: "#/components/schemas/Positive", description: "Acts like `stop` this long after the cloud is loaded."}
      unevaluatedProperties: false

    Job:
      type: object
      required: [id, type, cloud, prior, options, status, progress, created_at, started_at, finished_at, links]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        type: {$ref: "#/components/schemas/JobType"}
        cloud: {$ref: "#/components/schemas/CloudIds"}
        prior: {type: [string, "null"], description: "A prior's id, for `reconstruct`."}
        options: {$ref: "#/components/schemas/Options"}
        name: {$ref: "#/components/schemas/Name"}
        metadata: {$ref: "#/components/schemas/Metadata"}
        webhook: {$ref: "#/components/schemas/Webhook"}
        status: {$ref: "#/components/schemas/JobStatus"}
        progress:
          type: object
          required: [fraction, stage]
          properties:
            fraction: {type: number, minimum: 0, maximum: 1}
            stage: {type: string, description: "What the job is doing, `waiting for files`, or else its status."}
        created_at: {$ref: "#/components/schemas/Time"}
        started_at: {$ref: "#/components/schemas/OptionalTime"}
        finished_at: {$ref: "#/components/schemas/OptionalTime"}
        links:
          description: |
            Paths, or full URLs with `--public-url`. Where tokens apply, all but `self` have a `signature` in their query,
            and work without a header for 15 minutes.
          type: object
          required: [self, events, labels, preview, exports]
          properties:
            self: {type: string}
            events: {type: string}
            labels: {type: string}
            preview: {type: string}
            exports:
              description: By format, for those that suit the job's type.
              type: object
              additionalProperties: {type: string}
        result: {$ref: "#/components/schemas/Result", description: Once it has succeeded; not in lists or events.}
        error: {$ref: "#/components/schemas/Problem", description: Once it has failed.}
        delivery: {$ref: "#/components/schemas/Delivery"}
    Webhook:
      description: An http or https URL to call when the job ends. The operator must list its host in `--webhook-hosts`.
      type: string
      maxLength: 2048
    Delivery:
      description: How the job's `webhook` fares, if it has one.
      type: object
      required: [status, attempts]
      properties:
        status: {type: string, enum: [pending, delivered, failed]}
        attempts: {type: integer, minimum: 0}
        last_attempt_at: {$ref: "#/components/schemas/Time"}
        next_attempt_at: {$ref: "#/components/schemas/Time"}
        error: {type: string, description: Why the last try failed.}
    JobEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [job.succeeded, job.failed, job.canceled]}
        timestamp: {$ref: "#/components/schemas/Time", description: When the job ended.}
        data: {$ref: "#/components/schemas/Job", description: Without `result` and `delivery`; its links need a token.}

    Result:
      type: object
      required: [units, noise, points, labelled, shapes, warnings, timing]
      properties:
        units: {$ref: "#/components/schemas/KnownUnit"}
        needs_units:
          description: >-
            Present where `units` is null and the points are too far apart, over 0.2, to be in metres. There are then no
            `nominal` sizes and no CAD exports.
          const: true
        crs: {type: string, description: "The coordinate system that the cloud's file names, if any."}
        noise: {$ref: "#/components/schemas/Length", description: "The standard deviation, as given or as estimated."}
        spacing:
          $ref: "#/components/schemas/Positive"
          description: >-
            Present where a thinned copy was fitted, for the option `spacing` or, with a warning, for lack of memory:
            how far apart its points were. Labels, counts and distances still cover every point.
        points: {$ref: "#/components/schemas/Count", description: "In the clouds, within any region."}
        labelled: {$ref: "#/components/schemas/Count", description: "Of those, on a shape."}
        shapes: {type: array, items: {$ref: "#/components/schemas/Shape"}}
        connections: {$ref: "#/components/schemas/Connections", description: "This and the next four come from `reconstruct`."}
        runs:
          type: array
          items:
            type: object
            required: [id, shapes, length]
            properties:
              id: {type: string}
              shapes: {type: array, items: {type: string}, description: In order.}
              length: {$ref: "#/components/schemas/Length", description: "Of the centre line."}
        report: {type: array, items: {$ref: "#/components/schemas/ReportRow"}, description: Empty without a prior.}
        energy:
          description: What the model minimises. One point that lies exactly on a shape earns -1.
          type: object
          required: [data, prior, topology, total]
          properties:
            data: {type: number}
            prior: {type: number}
            topology: {type: number}
            total: {type: number}
        partial: {type: boolean, description: It was stopped early.}
        transform: {$ref: "#/components/schemas/Motion", description: "With a prior: from it to the cloud, as given or as found."}
        common_shift:
          $ref: "#/components/schemas/Vector"
          description: "With a prior: the translation that best explains all matched elements, after the transform."
        warnings: {$ref: "#/components/schemas/Warnings"}
        timing:
          description: Seconds, for each stage and in `total`.
          type: object
          required: [total]
          properties:
            total: {type: number}
          additionalProperties: {type: number}
    ReportRow:
      type: object
      required: [prior_id, name, class, status, shapes, coverage, offset, angle_deg, radius_change, reason]
      properties:
        prior_id: {type: string}
        name: {type: [string, "null"]}
        class: {type: [string, "null"]}
        status: {type: string, enum: [as_designed, moved, resized, not_found, not_checked]}
        shapes: {type: array, items: {type: string}}
        coverage: {type: number, minimum: 0, maximum: 1, description: The share of its surface that has points.}
        offset: {type: [number, "null"], description: The furthest that it lies from the design.}
        angle_deg: {type: [number, "null"]}
        radius_change: {type: [number, "null"], description: "As built, less as designed."}
        reason:
          description: |
            For `not_found`: `absent`, `occluded`, `outside_scan` or, without stations, `unknown`. For `resized`:
            `possibly_insulated`. For `not_checked`: `stopped`, or why its geometry could not be read.
          type: [string, "null"]

    Shape:
      oneOf:
        - $ref: "#/components/schemas/Cuboid"
        - $ref: "#/components/schemas/Plane"
        - $ref: "#/components/schemas/Cylinder"
        - $ref: "#/components/schemas/Sphere"
        - $ref: "#/components/schemas/Cone"
        - $ref: "#/components/schemas/Torus"
      discriminator:
        propertyName: type
        mapping:
          cuboid: "#/components/schemas/Cuboid"
          plane: "#/components/schemas/Plane"
          cylinder: "#/components/schemas/Cylinder"
          sphere: "#/components/schemas/Sphere"
          cone: "#/components/schemas/Cone"
          torus: "#/components/schemas/Torus"
    ShapeFit:
      type: object
      required: [id, points, rms, p85]
      properties:
        id: {type: string}
        prior_id: {type: string, description: "The element of the prior that it matches, if any."}
        points: {$ref: "#/components/schemas/Count"}
        rms: {$ref: "#/components/schemas/Length", description: Of its points' distances.}
        p85: {$ref: "#/components/schemas/Length", description: The 85th percentile of its points' distances.}
    Cuboid:
      allOf:
        - $ref: "#/components/schemas/ShapeFit"
        - type: object
          required: [type, center, size, rotation, volume, size_sigma, size_status, face_points]
          properties:
            type: {type: string, const: cuboid}
            center: {$ref: "#/components/schemas/Vector"}
            size: {$ref: "#/components/schemas/Size"}
            rotation: {$ref: "#/components/schemas/Rotation"}
            volume: {type: number}
            size_sigma: {type: array, items: {$ref: "#/components/schemas/Sigma"}, minItems: 3, maxItems: 3}
            size_status:
              description: |
                Each edge is `measured` between two seen faces, `inferred` from where faces end, or a `lower_bound`.
              type: array
              items: {type: string, enum: [measured, inferred, lower_bound]}
              minItems: 3
              maxItems: 3
            face_points:
              description: On the faces +x, +y, +z, -x, -y and -z.
              type: array
              items: {$ref: "#/components/schemas/Count"}
              minItems: 6
              maxItems: 6
    Plane:
      allOf:
        - $ref: "#/components/schemas/ShapeFit"
        - type: object
          required: [type, center, normal, boundary, holes]
          properties:
            type: {type: string, const: plane}
            center: {$ref: "#/components/schemas/Vector"}
            normal: {$ref: "#/components/schemas/Vector"}
            boundary:
              $ref: "#/components/schemas/Polygon"
              description: Counter-clockwise about the normal, and concave where the patch is.
            holes: {type: array, items: {$ref: "#/components/schemas/Polygon"}, description: Each clockwise.}
    Cylinder:
      allOf:
        - $ref: "#/components/schemas/ShapeFit"
        - type: object
          required: [type, start, end, radius, radius_sigma, coverage_deg]
          properties:
            type: {type: string, const: cylinder}
            start: {$ref: "#/components/schemas/Vector"}
            end: {$ref: "#/components/schemas/Vector"}
            radius: {$ref: "#/components/schemas/Length"}
            radius_sigma: {$ref: "#/components/schemas/Sigma"}
            coverage_deg: {type: number, description: How far round the axis its points reach.}
            nominal:
              description: The standard pipe size, where one fits.
              type: object
              required: [dn, nps, outer_radius]
              properties:
                dn: {type: integer}
                nps: {type: string, examples: [1-1/2]}
                outer_radius: {$ref: "#/components/schemas/Length"}
    Sphere:
      allOf:
        - $ref: "#/components/schemas/ShapeFit"
        - type: object
          required: [type, center, radius]
          properties:
            type: {type: string, const: sphere}
            center: {$ref: "#/components/schemas/Vector"}
            radius: {$ref: "#/components/schemas/Length"}
    Cone:
      allOf:
        - $ref: "#/components/schemas/ShapeFit"
        - type: object
          required: [type, start, end, start_radius, end_radius]
          properties:
            type: {type: string, const: cone}
            start: {$ref: "#/components/schemas/Vector"}
            end: {$ref: "#/components/schemas/Vector"}
            start_radius: {$ref: "#/components/schemas/Length"}
            end_radius: {$ref: "#/components/schemas/Length"}
    Torus:
      allOf:
        - $ref: "#/components/schemas/ShapeFit"
        - type: object
          required: [type, center, axis, major_radius, minor_radius, start_direction, sweep_deg]
          properties:
            type: {type: string, const: torus}
            center: {$ref: "#/components/schemas/Vector"}
            axis: {$ref: "#/components/schemas/Vector"}
            major_radius: {$ref: "#/components/schemas/Length"}
            minor_radius: {$ref: "#/components/schemas/Length"}
            start_direction: {$ref: "#/components/schemas/Vector"}
            sweep_deg: {type: number, description: "Counter-clockwise about the axis, from `start_direction`."}
