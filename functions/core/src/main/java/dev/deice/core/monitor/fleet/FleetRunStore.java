package dev.deice.core.monitor.fleet;

import dev.deice.core.catalog.TableName;
import dev.deice.core.monitor.schedule.Schedule;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.run.report.Report;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.runtime.ParallelTasks;
import dev.deice.core.runtime.text.GzipJson;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.storage.StateFolder;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Stores a fleet run's requests and reports. Probes are frequent, so they get their own folder. */
public record FleetRunStore(StateFolder state, String runId, boolean probes) {
  static final ParallelTasks TASKS = new ParallelTasks(32);

  public record Selection(List<TableName> order, List<Schedule.Result> skipped) {}

  public static FleetRunStore of(StateFolder state, FleetRun run) {
    return new FleetRunStore(state, run.id(), run.probes());
  }

  public void storeBatches(List<List<TableRequest>> batches) {
    TASKS.forEach(numbers(batches.size()), number -> write(batchFile(number), batches.get(number)));
  }

  public List<TableRequest> batch(int number) {
    return requests(batchFile(number));
  }

  List<TableRequest> requests(int batches) {
    return TASKS.map(numbers(batches), this::batch).stream().flatMap(List::stream).toList();
  }

  /** Stores what the batches do not show: the order of the report, and the skipped tables. */
  public void storeSelection(Selection selection) {
    state.storage().write(selectionFile(), GzipJson.bytes(selection));
  }

  /** Empty if the batches hold every table, in the order of the report. */
  Optional<Selection> selection() {
    return state
        .readIfPresent(selectionFile())
        .map(
            content ->
                GzipJson.readIfValid(content, Selection.class)
                    .orElseThrow(() -> notThere(selectionFile())));
  }

  void storeRepairs(List<TableRequest> repairs) {
    write(repairsFile(), repairs);
  }

  public List<TableRequest> repairs() {
    return requests(repairsFile());
  }

  public void store(TableName table, TableReport report) {
    write(tableFile(table), new Report(List.of(report)));
  }

  public Optional<TableReport> report(TableName table) {
    return state
        .readIfPresent(tableFile(table))
        .map(json -> Json.read(json, Report.class).tables().get(0));
  }

  public String tableFile(TableName table) {
    return state.locate(folder(), runId, "tables", table + ".json");
  }

  public String reportFile() {
    return state.locate(folder(), runId, "report.json");
  }

  String summaryFile() {
    return state.locate(folder(), runId, "summary.json");
  }

  void write(String location, Object content) {
    state.storage().write(location, Json.bytes(content));
  }

  private List<TableRequest> requests(String file) {
    Optional<byte[]> json = state.readIfPresent(file);
    if (json.isEmpty()) {
      throw notThere(file);
    }
    return List.of(Json.read(json.get(), TableRequest[].class));
  }

  private static DeiceException notThere(String file) {
    return new DeiceException(
        ErrorCode.INVALID_INPUT,
        "The table requests in " + file + " are not there. Start a new execution.");
  }

  private String selectionFile() {
    return state.locate("orders", runId, "selection.json.gz");
  }

  private String folder() {
    return probes ? "probes" : "reports";
  }

  private String batchFile(int number) {
    return state.locate("orders", runId, number + ".json");
  }

  private String repairsFile() {
    return state.locate("orders", runId, "repairs.json");
  }

  private static List<Integer> numbers(int count) {
    return IntStream.range(0, count).boxed().toList();
  }
}
