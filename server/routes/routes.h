/* The API's routes, by the file that has them. */
#ifndef SERVER_ROUTES_ROUTES_H
#define SERVER_ROUTES_ROUTES_H

#include "server/http/request.h"

extern const route ROUTES[];

/* health.c */
route_step get_health, get_readiness, get_metrics;

/* about.c */
route_step get_spec, get_dashboard, get_dashboard_icon, get_dashboard_script, get_dashboard_style;

/* files.c */
route_step list_clouds, get_cloud, delete_cloud, list_priors, get_prior, delete_prior;
route_step post_cloud, post_cloud_begin, post_prior, post_prior_begin;
route_receiver post_file_receive;
route_ending post_file_end;

/* uploads.c */
route_step describe_uploads, post_upload, head_upload, delete_upload, patch_upload, patch_upload_begin;
route_receiver patch_upload_receive;
route_ending patch_upload_end;

/* jobs.c */
route_step list_jobs, get_job, delete_job, cancel_job, stop_job;

/* submit.c */
route_step post_job, post_job_begin;
route_receiver post_job_receive;
route_ending post_job_end;

/* labels.c */
route_step get_labels;

/* exports.c */
route_step get_export, get_job_preview, get_cloud_preview;

/* events.c */
route_step get_job_events, get_events;

/* tokens.c */
route_step post_token, post_token_begin;
route_receiver post_token_receive;
route_ending post_token_end;

/* webhooks.c */
route_step get_webhook_secret, post_webhook_secret;

#endif
