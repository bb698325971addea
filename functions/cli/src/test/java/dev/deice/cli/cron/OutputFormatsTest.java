package dev.deice.cli.cron;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.core.catalog.TableName;
import dev.deice.core.monitor.alert.Alert;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.runtime.text.Json;
import io.prometheus.metrics.model.snapshots.Labels;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class OutputFormatsTest {
  private static final List<String> NAMES =
      List.of(
          "db.a\"} 1\ndeice_snapshots{table=\"b",
          "db.back\\n\\",
          "db.$1\r\u2028größe語😀",
          "db.\",code=\"X",
          "db.<!channel> & @here <http://x|y>",
          "db.```\n*bold* ````");

  @Test
  void anyNameIsOneSeriesAndIsReadBack() throws IOException {
    Map<Series, Double> samples = new HashMap<>();
    for (String name : NAMES) {
      samples.put(new Series(Gauge.SNAPSHOTS, Labels.of("table", name)), 1.5e12);
      samples.put(new Series(Gauge.FINDING_SEVERITY, Labels.of("table", name, "code", "C")), 3e-9);
    }
    var out = new ByteArrayOutputStream();
    MetricsText.write(samples, out);

    String text = out.toString(UTF_8);
    assertThat(text.chars().filter(each -> each == '\n')).hasSize(samples.size() + 4);
    assertThat(MetricsText.read(text)).isEqualTo(samples);
  }

  @Test
  void anyNameStaysTextInANotice() {
    var error = new Problem(ErrorCode.STORAGE_ERROR, String.join(" ", NAMES));
    String json =
        SlackMessage.json("probe", NAMES.stream().map(name -> Alert.of(name, error)).toList());

    String text = Json.read(json.getBytes(UTF_8), JsonNode.class).get("text").asText();
    assertThat(text).startsWith("```\n").endsWith("\n```");
    assertThat(text.substring(3, text.length() - 3))
        .contains("db.&lt;!channel&gt; &amp; @")
        .doesNotContain("<", ">", "``", "@here", "\n*bold*", "\r");
  }

  @Test
  void anInterruptedOrLeasedTableKeepsItsSeries() {
    var aborted =
        TableReport.failed(TableName.parse("db.a"), new Problem(ErrorCode.ABORTED, "Stopped."));
    var leased = TableReport.of("db.b", RunStatus.SKIPPED);
    Labels run = Labels.of("command", "run", "file", "f");
    Map<Series, Double> old =
        Map.of(
            new Series(Gauge.RUN_FAILED, Labels.of("table", "db.a")), 0.0,
            new Series(Gauge.RUN_FAILED, Labels.of("table", "db.b")), 1.0,
            new Series(Gauge.LAST_SUCCESS_TIMESTAMP_SECONDS, run), 7.0);
    Instant now = Instant.ofEpochSecond(100);

    var result = new CommandResult(false, List.of(aborted, leased), true, now, now);

    assertThat(Samples.after(old, result, "f", null))
        .containsAllEntriesOf(old)
        .containsEntry(new Series(Gauge.FAILED_TABLES, run), 1.0);
  }

  @Test
  void theManualHasEveryMetricAndTheRulesAndDashboardNoOther() throws IOException {
    List<String> written = Arrays.stream(Gauge.values()).map(Gauge::metricName).toList();
    assertThat(metricsIn("docs/cron.md")).hasSameElementsAs(written);
    assertThat(metricsIn("deploy/prometheus/alerts.yml")).isNotEmpty().isSubsetOf(written);
    assertThat(metricsIn("deploy/grafana/dashboard.json")).isNotEmpty().isSubsetOf(written);
  }

  private static List<String> metricsIn(String file) throws IOException {
    String text = Files.readString(Path.of("../..", file));
    return Pattern.compile("deice_\\w+").matcher(text).results().map(MatchResult::group).toList();
  }
}
