"""What an operator sees of a service: its log, and its metrics through Prometheus's own parser."""

import json

from prometheus_client.parser import text_string_to_metric_families


def log_lines(service, **wanted):
    """The lines that have these members. Every line must be JSON."""
    lines = [json.loads(line) for line in service.log.read_text().split("\n")[:-1]]
    return [line for line in lines if wanted.items() <= line.items()]


def samples(service):
    reply = service.send("GET", "/metrics")
    assert reply.status == 200, reply.body
    return [sample for family in text_string_to_metric_families(reply.body.decode()) for sample in family.samples]


def metric(service, name, **labels):
    """The sum of the series that have these labels."""
    return sum(one.value for one in samples(service) if one.name == name and labels.items() <= one.labels.items())
