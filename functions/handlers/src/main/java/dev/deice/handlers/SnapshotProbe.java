package dev.deice.handlers;

import static java.util.Objects.requireNonNull;

import com.amazonaws.services.lambda.runtime.Context;
import dev.deice.core.monitor.TableInspector;
import dev.deice.core.monitor.fleet.BatchProbe;
import dev.deice.core.monitor.fleet.FleetReport;
import dev.deice.core.monitor.fleet.FleetRunStore;
import dev.deice.core.monitor.schedule.Schedule;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.run.RunMeasurer;
import dev.deice.core.run.RunTracer;
import dev.deice.core.run.Services;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.table.figures.ProbeDepth;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** {@code snapshot-probe}: finds and measures tables. It changes none. */
public final class SnapshotProbe extends JsonHandler {
  /** With less time left than this, the next table waits for a new invocation. */
  private static final Duration TIME_FOR_A_TABLE = Duration.ofMinutes(12);

  private final Services services;

  public SnapshotProbe() {
    this(StackSettings.fromEnvironment(), TableServices.connect(StackSettings.fromEnvironment()));
  }

  SnapshotProbe(StackSettings settings, Services services) {
    super("snapshot-probe", settings);
    this.services = services;
  }

  @Override
  Object handle(FunctionInput event, Context context) {
    var measurer = new RunMeasurer(services);
    return switch (event.action()) {
      case "select" -> select(event);
      case "orders" -> requests(event.field("state", BatchState.class));
      case "probe" -> probe(event.field("state", BatchState.class), context);
      case "pass-over" -> skipCrashedTable(event.field("state", BatchState.class));
      case "begin" ->
          TableState.of(
              RunTracer.state(
                  event.state().undecided(), "begin", state -> measurer.begin(state.request())));
      case "measure" ->
          TableState.of(RunTracer.state(event.state().undecided(), "measure", measurer::measure));
      case "close" ->
          TableState.of(RunTracer.state(event.state().decided(), "close", measurer::close));
      case FunctionInput.BY_HAND -> probe(event, context);
      default -> throw event.unknownAction();
    };
  }

  private Object select(FunctionInput event) {
    try {
      return FleetSelection.of(event, settings, services);
    } catch (DeiceException e) {
      return Map.of("error", e.problem());
    }
  }

  private Map<String, List<TableRequest>> requests(BatchState batch) {
    return Map.of("orders", FleetRunStore.of(services.state(), batch.run()).batch(batch.batch()));
  }

  private BatchState probe(BatchState batch, Context context) {
    var probe = new BatchProbe(services, batch.run(), batch.batch());
    return batch.at(
        probe.probe(
            batch.next(), () -> context.getRemainingTimeInMillis() > TIME_FOR_A_TABLE.toMillis()));
  }

  private BatchState skipCrashedTable(BatchState batch) {
    var probe = new BatchProbe(services, batch.run(), batch.batch());
    return batch.at(
        probe.skipCrashedTable(batch.next(), TableState.crash(requireNonNull(batch.caught()))));
  }

  private FleetReport probe(FunctionInput event, Context context) {
    var inspector = new TableInspector(services);
    List<TableRequest> requests =
        settings
            .runRequest(event.body(), services.state().storage())
            .tableRequests(
                services.catalog(), context.getAwsRequestId(), services.clock().millis());
    return FleetReport.of(
        "probe",
        Schedule.ofProbes(services.state(), services.clock(), ProbeDepth.FILES)
            .select(requests, services.catalog(), false)
            .due()
            .stream()
            .map(
                request ->
                    RunTracer.report(
                        request, "probe", () -> inspector.probe(request, ProbeDepth.FILES)))
            .toList(),
        services.clock());
  }
}
