package dev.deice.handlers;

import static dev.deice.handlers.Invocations.invoke;
import static dev.deice.handlers.Invocations.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.core.catalog.TableName;
import dev.deice.core.engine.spark.SparkJobLog;
import dev.deice.core.engine.spark.SparkJobs;
import dev.deice.core.policy.PolicySettings;
import dev.deice.core.run.Services;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.request.TableRequestBuilder;
import dev.deice.core.run.state.Decision;
import dev.deice.core.run.state.RunState;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.steps.QueryStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StartVacuumTest {
  private StartVacuum handler;

  @BeforeEach
  void deploy(@TempDir Path state) {
    handler = new StartVacuum(Invocations.DEFAULTS, Invocations.services(state), null);
  }

  @ParameterizedTest
  @CsvSource({
    "ABORTED, was aborted",
    "TIMED_OUT, timed out",
    "FAILED, failed with States.Runtime: why"
  })
  void anExecutionThatWasCutOffBecomesAFailedJob(String status, String words) {
    JsonNode state = abandon(status, Json.text(Map.of("order", request("db.t"))));

    assertThat(state.at("/job/order/table").asText()).isEqualTo("db.t");
    assertThat(state.at("/job/decision/error/code").asText()).isEqualTo("ABORTED");
    assertThat(state.at("/job/decision/error/message").asText())
        .contains("Execution the-arn " + words);
  }

  @Test
  void aCleanUpThatWasCutOffIsLeftAlone() {
    assertThat(abandon("ABORTED", "{\"detail\": {}}")).isEmpty();
  }

  @Test
  void aFunctionsCrashIsNotLostOnTheWayOut() {
    RunState done = RunState.of(request("db.t")).withDecision(Decision.done(RunStatus.OK));
    Map<String, Object> state = Map.of("job", done, "caught", Map.of("Error", "Sandbox.Timedout"));

    JsonNode finished = invoke(handler, Map.of("action", "finish", "state", state));

    assertThat(finished.at("/job/decision/error/message").asText()).contains("Sandbox.Timedout");
    assertThat(finished.has("caught")).isFalse();
  }

  @Test
  void theCleanUpCancelsASparkJobThatTheStateDoesNotName(@TempDir Path state) {
    SparkJobs spark = mock(SparkJobs.class);
    when(spark.start(any())).thenReturn("lost");
    when(spark.status("lost"))
        .thenReturn(new QueryStatus("lost", QueryStatus.State.RUNNING, "", null, 0));
    Services services = Invocations.services(state);
    var request =
        TableRequestBuilder.builder()
            .runId("run")
            .table(TableName.parse("db.t"))
            .overrides(PolicySettings.of(Map.of("engine", "native", "steps", "compact")))
            .configured(PolicySettings.NONE)
            .audit(true)
            .startedAtMillis(0)
            .slips(List.of())
            .namedAlone(true)
            .build();
    new SparkJobLog(spark, services.state(), request.table(), request.runId())
        .start(new SparkJobs.Submission("name", "token", "jar", List.of(), Duration.ZERO, null));

    invoke(
        new StartVacuum(Invocations.DEFAULTS, services, spark),
        Invocations.step("finish", RunState.of(request)));

    verify(spark).cancel("lost");
  }

  @Test
  void byHandItTakesOneTable() {
    assertThatThrownBy(() -> invoke(handler, Map.of("tables", "db.a, db.b")))
        .hasMessageContaining("selects 2");
  }

  private JsonNode abandon(String status, String input) {
    Map<String, String> detail =
        Map.of(
            "status",
            status,
            "input",
            input,
            "executionArn",
            "the-arn",
            "error",
            "States.Runtime",
            "cause",
            "why");
    return invoke(handler, Map.of("action", "abandon", "event", Map.of("detail", detail)));
  }
}
