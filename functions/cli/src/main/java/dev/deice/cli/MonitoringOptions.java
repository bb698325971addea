package dev.deice.cli;

import dev.deice.cli.cron.Webhook;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that send a probe's or a run's results to Prometheus and to a webhook. */
final class MonitoringOptions {
  @Option(
      names = "--metrics-file",
      paramLabel = "FILE",
      order = 71,
      description = "Write Prometheus metrics, as for node_exporter's textfile collector.")
  @Nullable Path metricsFile;

  @Option(
      names = "--notify",
      paramLabel = "URL",
      arity = "0..1",
      order = 72,
      description =
          "Post what is new or worse to a Slack-compatible webhook. Without a URL, use $"
              + Webhook.VARIABLE
              + ".")
  @Nullable String webhook;
}
