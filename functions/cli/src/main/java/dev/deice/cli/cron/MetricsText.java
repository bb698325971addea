package dev.deice.cli.cron;

import static java.util.stream.Collectors.toMap;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Prometheus's text format. Its Java library writes it, but has no reader. */
final class MetricsText {
  private static final Map<String, Gauge> GAUGES =
      Arrays.stream(Gauge.values()).collect(toMap(Gauge::metricName, gauge -> gauge));
  private static final Pattern SAMPLE =
      Pattern.compile("(?s)(\\w+)\\{(.*)} (-?\\d+(?:\\.\\d+)?(?:E-?\\d+)?)");
  private static final Pattern LABEL =
      Pattern.compile("(?s)\\G,?(command|file|table|code)=\"((?:[^\"\\\\]++|\\\\.)*+)\"");
  private static final Pattern ESCAPE = Pattern.compile("\\\\(.)");

  private MetricsText() {}

  static void write(Map<Series, Double> samples, OutputStream out) throws IOException {
    Map<Gauge, GaugeSnapshot.Builder> gauges = new EnumMap<>(Gauge.class);
    samples.forEach(
        (series, value) ->
            gauges
                .computeIfAbsent(
                    series.gauge(),
                    gauge -> GaugeSnapshot.builder().name(gauge.metricName()).help(gauge.help()))
                .dataPoint(
                    GaugeSnapshot.GaugeDataPointSnapshot.builder()
                        .labels(series.labels())
                        .value(value)
                        .build()));
    var snapshots = MetricSnapshots.builder();
    gauges.values().forEach(gauge -> snapshots.metricSnapshot(gauge.build()));
    PrometheusTextFormatWriter.create().write(out, snapshots.build());
  }

  /** Reads back what {@link #write} wrote, and passes over any other line. */
  static Map<Series, Double> read(String text) {
    Map<Series, Double> samples = new HashMap<>();
    for (String line : text.split("\n", -1)) {
      Matcher sample = SAMPLE.matcher(line);
      Gauge gauge = sample.matches() ? GAUGES.get(sample.group(1)) : null;
      if (gauge != null) {
        samples.put(new Series(gauge, labels(sample.group(2))), Double.valueOf(sample.group(3)));
      }
    }
    return samples;
  }

  private static Labels labels(String text) {
    Map<String, String> found = new HashMap<>();
    LABEL
        .matcher(text)
        .results()
        .forEach(label -> found.put(label.group(1), plain(label.group(2))));
    var labels = Labels.builder();
    found.forEach(labels::label);
    return labels.build();
  }

  private static String plain(String value) {
    return ESCAPE.matcher(value).replaceAll(escape -> escape.group(1).equals("n") ? "\n" : "$1");
  }
}
