package dev.deice.handlers;

import static dev.deice.handlers.Invocations.CLOCK;
import static dev.deice.handlers.Invocations.invoke;
import static dev.deice.handlers.Invocations.request;
import static dev.deice.handlers.Invocations.step;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.CALLS_REAL_METHODS;
import static org.mockito.Mockito.doReturn;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.aws.CloudWatchMetrics;
import dev.deice.core.catalog.TableName;
import dev.deice.core.monitor.alert.Notification;
import dev.deice.core.monitor.fleet.FleetMode;
import dev.deice.core.monitor.fleet.FleetRun;
import dev.deice.core.monitor.fleet.FleetRunStore;
import dev.deice.core.monitor.fleet.ResultSinks;
import dev.deice.core.monitor.metrics.Metric;
import dev.deice.core.problem.DeniedException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.RunHistory;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.state.Decision;
import dev.deice.core.run.state.RunState;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.storage.LocalStorage;
import dev.deice.core.storage.StateFolder;
import dev.deice.core.table.figures.ProbeDepth;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.mockito.ArgumentCaptor;
import software.amazon.awssdk.services.cloudwatch.CloudWatchClient;
import software.amazon.awssdk.services.cloudwatch.model.CloudWatchException;
import software.amazon.awssdk.services.cloudwatch.model.PutMetricDataRequest;
import software.amazon.awssdk.services.cloudwatch.model.PutMetricDataResponse;

class PublishMetricsTest {
  private static final Decision OK = Decision.done(RunStatus.OK);

  private final CloudWatchClient cloudWatch = mock(CloudWatchClient.class, CALLS_REAL_METHODS);
  private final List<Notification> sent = new ArrayList<>();
  @TempDir Path folder;
  private StateFolder state;
  private PublishMetrics handler;
  private boolean topicRefuses;

  @BeforeEach
  void deploy() throws IOException {
    Files.createDirectory(folder.resolve("watch"));
    doReturn(PutMetricDataResponse.builder().build())
        .when(cloudWatch)
        .putMetricData(any(PutMetricDataRequest.class));
    state = new StateFolder(new LocalStorage(), folder.toString());
    handler =
        new PublishMetrics(
            Invocations.DEFAULTS,
            new ResultSinks(
                state,
                new CloudWatchMetrics(() -> cloudWatch, "Deice"),
                this::send,
                "deice",
                "docs/runbook.md"),
            CLOCK);
  }

  private void send(Notification notification) {
    if (topicRefuses) {
      throw new DeniedException("sns:Publish", "the topic", "", null);
    }
    sent.add(notification);
  }

  @Test
  void aFailureIsPublishedStoredAndNamed() {
    JsonNode output = publish("db.t", fatal(ErrorCode.UNFINISHED, "Work remains."));

    var call = ArgumentCaptor.forClass(PutMetricDataRequest.class);
    verify(cloudWatch).putMetricData(call.capture());
    assertThat(call.getValue().metricData())
        .anyMatch(metric -> metric.metricName().equals("RunFailed") && metric.value() == 1);
    Path report = folder.resolve("reports/run/tables/db.t.json");
    assertThat(output.at("/error/code").asText()).isEqualTo("UNFINISHED");
    assertThat(output.at("/error/message").asText()).contains(report.toString(), "Work remains.");
    assertThat(report).content().contains("\"status\":\"unfinished\"");
  }

  @Test
  void metricsThatAreDeniedFailTheRunAndStillLeaveAReport() {
    doThrow(CloudWatchException.builder().statusCode(403).message("No").build())
        .when(cloudWatch)
        .putMetricData(any(PutMetricDataRequest.class));

    assertThat(publish("db.t", OK).at("/error/message").asText())
        .contains("cloudwatch:PutMetricData");
    assertThat(folder.resolve("reports/run/tables/db.t.json"))
        .content()
        .contains("PERMISSION_DENIED");
  }

  @Test
  void aReportThatCannotBeStoredDoesNotHideTheFirstCause() throws IOException {
    Files.writeString(folder.resolve("reports"), "a file where the folder should be");

    JsonNode error = publish("db.t", fatal(ErrorCode.GC_DISABLED, "First.")).get("error");

    assertThat(error.get("code").asText()).isEqualTo("GC_DISABLED");
    assertThat(error.get("message").asText()).contains("could not be stored", "First.");
    assertThat(publish("db.t", OK).has("error")).isTrue();
  }

  @Test
  void differentFailuresShareOneCodeAndNoneIsLeftOut() {
    publish("db.refused", fatal(ErrorCode.GC_DISABLED, "No."));
    publish("db.fine", OK);

    JsonNode error =
        summarize(FleetMode.MAINTAIN, "run", List.of("db.refused", "db.silent", "db.fine"))
            .get("error");

    assertThat(error.get("code").asText()).isEqualTo("TABLES_FAILED");
    assertThat(error.get("message").asText())
        .contains("2 of 3", "db.refused: GC_DISABLED", "db.silent: FUNCTION_FAILED");
    assertThat(sent)
        .singleElement()
        .extracting(Notification::text)
        .asString()
        .contains(
            "GC_DISABLED on db.refused",
            "#gc_disabled",
            "FUNCTION_FAILED on db.silent",
            "the-execution")
        .doesNotContain("db.fine");
    assertThat(new RunHistory(state, TableName.parse("db.fine")).lastMaintenanceMillis())
        .contains(CLOCK.millis());
    assertThat(new RunHistory(state, TableName.parse("db.refused")).lastMaintenanceMillis())
        .isEmpty();
  }

  @Test
  void theMostTablesFitInAPayload() {
    List<TableReport> tables =
        IntStream.range(0, StackLimits.MOST_TABLES)
            .mapToObj(
                number ->
                    TableReport.readOnly(
                        TableName.parse("db." + "t".repeat(400) + number),
                        null,
                        List.of(),
                        null,
                        null))
            .toList();

    ExecutionOutput output = ExecutionOutput.stored(tables, "there");

    assertThat(Json.bytes(output)).hasSizeLessThan(220_000);
    assertThat(output.shortened()).isTrue();
    assertThat(output.tables().get(0)).isEqualTo(Json.MAPPER.valueToTree(tables.get(0)));
  }

  @Test
  void anAbridgedTableKeepsItsSeverity() {
    var bloat = Finding.critical(Finding.Code.METADATA_BLOAT, "x".repeat(150_000), "Run.");
    var table = TableReport.readOnly(TableName.parse("db.t"), null, List.of(bloat), null, null);

    ExecutionOutput output = ExecutionOutput.stored(List.of(table), "there");

    assertThat(output.shortened()).isTrue();
    assertThat(output.tables().get(0).get("findings")).isEmpty();
    assertThat(output.tables().get(0).get("severity").asText()).isEqualTo("critical");
  }

  @Test
  void aTopicThatRefusesFailsTheProbeButStopsNoRepairAndLosesNoNews() {
    TableName table = TableName.parse("db.t");
    var bloat = Finding.critical(Finding.Code.METADATA_BLOAT, "Bloated.", "Run.");
    for (String run : List.of("first", "second")) {
      new FleetRunStore(state, run, true)
          .store(table, TableReport.readOnly(table, null, List.of(bloat), null, null));
    }

    topicRefuses = true;
    JsonNode first = summarize(FleetMode.REPAIR, "first", List.of("db.t"));
    topicRefuses = false;
    JsonNode second = summarize(FleetMode.REPAIR, "second", List.of("db.t"));

    assertThat(first.at("/error/message").asText()).contains("sns:Publish");
    assertThat(first.at("/repairs/of").asText()).isEqualTo("first");
    assertThat(second.has("repairs")).isFalse();
    assertThat(sent)
        .singleElement()
        .extracting(Notification::text)
        .asString()
        .contains("Run first-repair is at work");
  }

  @Test
  void manyMetricsAreDividedAmongCalls() {
    new CloudWatchMetrics(() -> cloudWatch, "Deice")
        .publish(
            Collections.nCopies(
                1001, new Metric("M", Map.of("Table", "db.é"), 1, Metric.Unit.NONE)));

    var calls = ArgumentCaptor.forClass(PutMetricDataRequest.class);
    verify(cloudWatch, times(3)).putMetricData(calls.capture());
    assertThat(calls.getAllValues())
        .flatMap(PutMetricDataRequest::metricData)
        .hasSize(1001)
        .allMatch(metric -> metric.dimensions().get(0).value().equals("db.?"));
  }

  private static Decision fatal(ErrorCode code, String message) {
    return Decision.fatal(new Problem(code, message));
  }

  private JsonNode publish(String table, Decision decision) {
    return invoke(handler, step("publish", RunState.of(request(table)).withDecision(decision)));
  }

  private JsonNode summarize(FleetMode mode, String id, List<String> tables) {
    var run = new FleetRun(id, "the-execution", mode, ProbeDepth.FILES, true, 1);
    FleetRunStore.of(state, run)
        .storeBatches(List.of(tables.stream().map(table -> request(id, table)).toList()));
    return invoke(handler, Map.of("action", "summarize", "run", run));
  }
}
