package dev.deice.handlers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deice.core.monitor.fleet.FleetPublisher;
import dev.deice.core.monitor.fleet.FleetRun;
import dev.deice.core.monitor.fleet.FleetSummary;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.runtime.text.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * An execution's output. If {@code error} is set, the execution ends in a Fail state instead.
 *
 * @param shortened whether tables were abridged or omitted to fit the payload limit
 * @param summary like the fields after it, set only by the fleet state machine
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
record ExecutionOutput(
    List<JsonNode> tables,
    @Nullable String reportLocation,
    boolean shortened,
    @Nullable Problem error,
    @Nullable FleetSummary summary,
    @Nullable Repairs repairs,
    @Nullable String version,
    @Nullable String generatedAt) {
  private static final int MOST_BYTES = 200_000;

  private ExecutionOutput(
      List<JsonNode> tables,
      @Nullable String location,
      boolean shortened,
      @Nullable Problem error) {
    this(tables, location, shortened, error, null, null, null, null);
  }

  /** The repair execution to start next. Its fixed name makes a retried start idempotent. */
  record Repairs(String of, String name) {
    static Repairs after(String probeId) {
      return new Repairs(probeId, "repair-" + UUID.nameUUIDFromBytes(probeId.getBytes(UTF_8)));
    }
  }

  static ExecutionOutput stored(List<TableReport> tables, String location) {
    Problem failure = failure(tables, "Full report: " + location);
    return failure == null
        ? fitToPayload(tables, location)
        : new ExecutionOutput(List.of(), location, true, failure);
  }

  static ExecutionOutput unstored(List<TableReport> tables, Problem why) {
    String heading = "The report could not be stored. " + why.message();
    Problem failure = failure(tables, heading);
    return new ExecutionOutput(
        List.of(), null, true, failure == null ? new Problem(why.code(), heading) : failure);
  }

  /** An unreadable table fails a maintenance execution, but is a normal result for a probe. */
  static ExecutionOutput of(FleetRun run, FleetPublisher.Result result, String location) {
    ExecutionOutput output =
        !result.stored()
            ? unstored(result.tables(), requireNonNull(result.trouble()))
            : run.probes()
                ? fitToPayload(result.tables(), location)
                : stored(result.tables(), location);
    Problem error = output.error;
    if (error == null && result.trouble() != null) {
      error =
          new Problem(
              result.trouble().code(),
              "Full report: " + location + "\n" + result.trouble().message());
    }
    return new ExecutionOutput(
        output.tables,
        output.reportLocation,
        output.shortened,
        error,
        result.summary(),
        result.repairs() ? Repairs.after(run.id()) : null,
        result.report().version(),
        result.report().generatedAt());
  }

  private static ExecutionOutput fitToPayload(List<TableReport> tables, String location) {
    List<JsonNode> shown = new ArrayList<>();
    long whole = 0;
    long bytes = 0;
    for (TableReport table : tables) {
      whole += Json.bytes(table).length;
      JsonNode fitting =
          whole <= StackLimits.HALF_PAYLOAD_BYTES
              ? Json.MAPPER.valueToTree(table)
              : abridged(table);
      bytes += Json.bytes(fitting).length;
      if (bytes > MOST_BYTES) {
        break;
      }
      shown.add(fitting);
    }
    return new ExecutionOutput(shown, location, whole > StackLimits.HALF_PAYLOAD_BYTES, null);
  }

  /** Keeps the severity, which would otherwise go with the findings. */
  private static JsonNode abridged(TableReport table) {
    ObjectNode entry = Json.MAPPER.valueToTree(TableReport.of(table.table(), table.status()));
    return entry.set("severity", Json.MAPPER.valueToTree(table.severity()));
  }

  /** Combines the tables' errors. The heading comes first, because the end may be truncated. */
  private static @Nullable Problem failure(List<TableReport> tables, String heading) {
    List<ErrorCode> codes = new ArrayList<>();
    List<String> lines = new ArrayList<>();
    for (TableReport table : tables) {
      Problem error = table.error();
      if (error != null) {
        codes.add(error.code());
        lines.add(
            "%s: %s: %s See %s"
                .formatted(table.table(), error.code(), error.message(), error.runbook()));
      }
    }
    if (codes.isEmpty()) {
      return null;
    }
    String count =
        tables.size() == 1
            ? ""
            : "%d of %d tables did not succeed. ".formatted(codes.size(), tables.size());
    return new Problem(
        Set.copyOf(codes).size() == 1 ? codes.get(0) : ErrorCode.TABLES_FAILED,
        count + heading + "\n" + String.join("\n", lines));
  }
}
