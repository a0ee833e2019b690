#include "server/routes/routes.h"

const route ROUTES[] = {
    {"GET", "/healthz", .respond = get_health, .is_public = true, .is_probe = true},
    {"GET", "/readyz", .respond = get_readiness, .is_public = true, .is_probe = true},
    {"GET", "/metrics", .respond = get_metrics, .is_probe = true},
    {"GET", "/openapi.yaml", .respond = get_spec, .is_public = true},
    {"GET", "/", .respond = get_dashboard, .is_public = true},
    {"GET", "/dashboard.js", .respond = get_dashboard_script, .is_public = true},
    {"GET", "/dashboard.css", .respond = get_dashboard_style, .is_public = true},
    {"GET", "/icon.svg", .respond = get_dashboard_icon, .is_public = true},

    {"POST", "/v1/clouds", "name, units, fx, fy, cx, cy, depth_scale", post_cloud, post_cloud_begin, post_file_receive,
     .end = post_file_end},
    {"GET", "/v1/clouds", "limit, cursor", .respond = list_clouds},
    {"GET", "/v1/clouds/{id}", .respond = get_cloud},
    {"DELETE", "/v1/clouds/{id}", .respond = delete_cloud},
    {"GET", "/v1/clouds/{id}/preview", "points", .respond = get_cloud_preview},

    {"POST", "/v1/priors", "name, units", post_prior, post_prior_begin, post_file_receive, .end = post_file_end},
    {"GET", "/v1/priors", "limit, cursor", .respond = list_priors},
    {"GET", "/v1/priors/{id}", .respond = get_prior},
    {"DELETE", "/v1/priors/{id}", .respond = delete_prior},

    {"OPTIONS", "/v1/uploads", .respond = describe_uploads, .is_public = true},
    {"POST", "/v1/uploads", .respond = post_upload},
    {"HEAD", "/v1/uploads/{id}", .respond = head_upload},
    {"PATCH", "/v1/uploads/{id}", NULL, patch_upload, patch_upload_begin, patch_upload_receive,
     .end = patch_upload_end},
    {"DELETE", "/v1/uploads/{id}", .respond = delete_upload},

    {"POST", "/v1/jobs", NULL, post_job, post_job_begin, post_job_receive, .end = post_job_end},
    {"GET", "/v1/jobs", "limit, cursor, status", .respond = list_jobs},
    {"GET", "/v1/jobs/{id}", .respond = get_job},
    {"DELETE", "/v1/jobs/{id}", .respond = delete_job},
    {"POST", "/v1/jobs/{id}/cancel", .respond = cancel_job},
    {"POST", "/v1/jobs/{id}/stop", .respond = stop_job},
    {"GET", "/v1/jobs/{id}/labels", .respond = get_labels},
    {"GET", "/v1/jobs/{id}/preview", "points", .respond = get_job_preview},
    {"GET", "/v1/jobs/{id}/export/{format}", .respond = get_export},
    {"GET", "/v1/jobs/{id}/events", .respond = get_job_events},
    {"GET", "/v1/events", .respond = get_events},

    {"POST", "/v1/tokens", NULL, post_token, post_token_begin, post_token_receive, .end = post_token_end},
    {"GET", "/v1/webhook-secret", .respond = get_webhook_secret},
    {"POST", "/v1/webhook-secret", .respond = post_webhook_secret},
    {0},
};
