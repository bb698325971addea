package dev.deice.releases;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.parquet.Parquet;

/**
 * The executions that {@link Recorder} saves. The tests run what was saved, and never this class.
 */
final class Scenarios {
  private static final long START = Instant.parse("2025-03-01T00:00:00Z").toEpochMilli();
  private static final String FOLDER = Catalog.LOCATION;
  private static final Map<String, String> ATHENA = Map.of("engine", "athena", "retain", "7d");
  private static final Map<String, String> SORT =
      Map.of("steps", "compact", "sortBy", "id", "maxGroupSize", "1kB");

  private final Release release;
  private final Map<String, JsonNode> recordings = new LinkedHashMap<>();
  private final Set<String> seen = new HashSet<>();
  private Account account;
  private Table table;
  private Runnable beforeEachState = () -> {};

  Scenarios(Release release) {
    this.release = release;
  }

  Map<String, JsonNode> record() {
    sweeps();
    compactions();
    onAthena();
    fleets();
    optionalSteps();
    schedules();
    return recordings;
  }

  /** Each round has time for one batch of requests, so it leaves a checkpoint in every phase. */
  private void sweeps() {
    create(false);
    append(0);
    table.manageSnapshots().createTag("first", table.currentSnapshot().snapshotId()).commit();
    overwrite(2);
    account.bucket.write(FOLDER + "/data/orphan.parquet", "never committed");
    account.bucket.pass(Duration.ofDays(30));
    overwrite(4);
    overwrite(6);
    account.bucket.write(FOLDER + "/data/young.parquet", "not committed yet");
    account.bucket.pass(Duration.ofHours(5));
    // An old orphan that only a second listing would find shows that the checkpoint is used.
    beforeEachState =
        () -> {
          if (!account.bucket.under(Account.STATE + "checkpoints/").isEmpty()) {
            account.bucket.objects.putIfAbsent(
                FOLDER + "/data/copied-in-since.parquet",
                new Bucket.Stored(ByteBuffer.allocate(1), START));
          }
        };
    Map<String, String> hurried =
        Map.of("roundTime", "1ms", "retain", "1h", "keepMetadata", "2", "orphanFloor", "1");
    record("sweep", "table", order(hurried));
    beforeEachState = () -> {};

    create(false);
    append(0);
    account.bucket.write(FOLDER + "/data/orphan.parquet", "never committed");
    account.bucket.write(FOLDER + "/exports/rows.csv", "0,even");
    account.bucket.pass(Duration.ofDays(30));
    record("sweep-beside-other-files", "table", order(Map.of("roundTime", "1ms")));
  }

  private void compactions() {
    fragment(true);
    record(
        "compaction",
        "table",
        order(Map.of("steps", "compact,manifests,expire,sweep", "minInputFiles", "2")));
    fragment(true);
    record(
        "z-order",
        "table",
        order(
            Map.of(
                "steps",
                "compact",
                "strategy",
                "zorder",
                "sortBy",
                "id, side",
                "rewriteAll",
                "true")));
    fragment(false);
    record("spark", "table", order(SORT));
  }

  private void onAthena() {
    bloat();
    record("vacuum", "table", order(ATHENA));
    fragment(false);
    record("optimize", "table", order(Map.of("engine", "athena", "steps", "compact")));

    bloat();
    JsonNode aborted = order(ATHENA);
    run("table", aborted, (state, input) -> !state.equals("Wait for query"));
    record("claimed-by-another-run", "table", order(Map.of()));
    Map<String, String> detail =
        Map.of("status", "ABORTED", "executionArn", "arn:execution", "input", aborted.toString());
    record("abort", "table", JsonDocuments.tree(Map.of("detail", detail)));
  }

  private void fleets() {
    bloat();
    record("plan", "fleet", JsonDocuments.tree(Map.of("dryRun", true)));
    account.bucket.pass(Duration.ofMinutes(1));
    record("fleet", "fleet", JsonDocuments.tree(Map.of()));

    record("probe-of-the-stack", "fleet", JsonDocuments.tree(Map.of("mode", "probe")));

    fragment(true);
    // Skew takes three partitions of unequal size.
    append(5);
    append(9);
    account.bucket.write(FOLDER + "/metadata/left-over.avro", "x".repeat(200_000));
    account.bucket.pass(Duration.ofDays(30));
    JsonNode probe =
        JsonDocuments.tree(
            Map.of(
                "mode", "repair",
                "depth", "reclaimable",
                "metrics", "all",
                "metadataWarning", "1kB",
                "metadataCritical", "2kB"));
    JsonNode repairs = record("probe", "fleet", probe).requiredAt("/repairs/Input");
    account.bucket.pass(Duration.ofMinutes(1));
    record("probe-during-repair", "fleet", probe);
    record("repair", "fleet", repairs);
    account.bucket.pass(Duration.ofHours(1));
    record("probe-after-repair", "fleet", probe);

    append(20);
    account.product.probesAfterACommit();
    JsonNode run = account.product.select(Map.of("mode", "probe")).get("run");
    record("batch-after-a-commit", "batch", JsonDocuments.tree(Map.of("run", run, "batch", 0)));
  }

  /** The second run builds on the statistics, tags and manifest cache that the first stored. */
  private void optionalSteps() {
    fragment(true);
    Map<String, String> kept = Map.of("steps", "analyze,tag,expire,sweep", "keepDaily", "2");
    record("analyze-and-tag", "table", order(kept));
    append(6);
    account.bucket.pass(Duration.ofDays(2));
    record("analyze-and-tag-again", "table", order(kept));

    // As days since 1970, the first id is in 1980, and the others are not a month old.
    create(false);
    IntStream.of(4_000, 20_140, 20_142).forEach(this::append);
    record(
        "ttl",
        "table",
        order(Map.of("steps", "ttl", "ttl", "30d", "ttlColumn", "id", "ttlFormat", "epoch-days")));
  }

  /** Each recording skips the table, because of what the executions before it stored. */
  private void schedules() {
    fragment(false);
    for (String mode : List.of("maintain", "probe")) {
      JsonNode input = JsonDocuments.tree(Map.of("mode", mode, "scheduled", true));
      run("fleet", input, (state, data) -> true);
      account.bucket.pass(Duration.ofMinutes(1));
      JsonNode output = record("scheduled-" + mode, "fleet", input);
      assertThat(output.findValuesAsText("idle")).as("%s", output).contains("1");
      account.bucket.pass(Duration.ofMinutes(1));
    }
  }

  private void create(boolean partitioned) {
    account = new Account(START);
    PartitionSpec.Builder spec = PartitionSpec.builderFor(Rows.SCHEMA);
    SortOrder.Builder order = SortOrder.builderFor(Rows.SCHEMA);
    if (partitioned) {
      spec.identity("side");
      order.asc("id");
    }
    Map<String, String> properties = Map.of("history.expire.max-snapshot-age-ms", "1209600000");
    account
        .catalog
        .operations()
        .commit(
            null,
            TableMetadata.newTableMetadata(
                Rows.SCHEMA, spec.build(), order.build(), FOLDER, properties));
    table = account.catalog.load();
  }

  /** Three snapshots, of which two are due. */
  private void bloat() {
    create(false);
    append(0);
    overwrite(2);
    overwrite(4);
    account.bucket.pass(Duration.ofDays(30));
  }

  /** Small files whose ranges overlap, and no snapshot that is due. */
  private void fragment(boolean partitioned) {
    create(partitioned);
    IntStream.range(0, 4).forEach(this::append);
    if (partitioned) {
      deleteARow();
    }
    account.bucket.pass(Duration.ofDays(1));
  }

  private DataFile file(int id) {
    account.bucket.pass(Duration.ofMinutes(30));
    return Rows.write(table, List.of(Rows.row(id), Rows.row(100 + id)));
  }

  private void append(int id) {
    table.newFastAppend().appendFile(file(id)).commit();
  }

  private void overwrite(int id) {
    table.newOverwrite().overwriteByRowFilter(Expressions.alwaysTrue()).addFile(file(id)).commit();
  }

  private void deleteARow() {
    DataFile target = Rows.files(table).get(0);
    try {
      PositionDeleteWriter<Void> writer =
          Parquet.writeDeletes(
                  table.io().newOutputFile(FOLDER + "/data/" + UUID.randomUUID() + ".parquet"))
              .withSpec(table.spec())
              .withPartition(target.partition())
              .buildPositionWriter();
      try (writer) {
        writer.write(PositionDelete.<Void>create().set(target.location(), 0));
      }
      table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The table machine's input. A run's id follows from the time. */
  private JsonNode order(Map<String, String> input) {
    account.bucket.pass(Duration.ofMinutes(1));
    return account.product.select(input).requiredAt("/items/0");
  }

  private JsonNode run(String machine, JsonNode input, BiPredicate<String, JsonNode> goOn) {
    return new Machine(release, account).run(machine, null, input, goOn);
  }

  /** Saves the moments before functions, but only the first of those that are alike. */
  private JsonNode record(String name, String machine, JsonNode input) {
    ObjectNode recording = JsonDocuments.MAPPER.createObjectNode().put("machine", machine);
    ArrayNode moments = recording.putArray("moments");
    JsonNode states = release.json("statemachine/" + machine + ".asl.json").get("States");
    Map<String, Bucket.Stored> saved = new TreeMap<>();
    account.notifications.clear();
    JsonNode output =
        run(
            machine,
            input,
            (state, data) -> {
              beforeEachState.run();
              // Only the state after one shows what it answered.
              JsonNode last = moments.path(moments.size() - 1);
              if (last.path("state").asText().equals("Classify") && !last.has("answer")) {
                ((ObjectNode) last).set("answer", data);
              }
              String phase = phase();
              String kind = data.at("/job/outcome/kind").asText();
              boolean closing = state.matches("Clean up|Probe again|Publish");
              String likeness =
                  (closing ? "" : name) + state + kind + (state.equals("Start round") ? phase : "");
              if (states.get(state).get("Type").asText().matches("Task|Map")
                  && !state.equals("Start repairs")
                  && seen.add(likeness + data.has("workers"))) {
                moments
                    .addObject()
                    .put("state", state)
                    .put("checkpoint", phase)
                    .put("now", account.bucket.now().toEpochMilli())
                    .<ObjectNode>set("input", data)
                    .set("objects", Recording.changes(saved, account.bucket.objects));
                saved.clear();
                saved.putAll(account.bucket.objects);
              }
              return true;
            });
    recording.set("output", output);
    recording.set("ending", JsonDocuments.tree(Ending.of(account, output)));
    recordings.put(name, recording);
    return output;
  }

  /** Which of the checkpoint's notes hold anything. */
  private String phase() {
    Bucket.Stored stored = account.bucket.objects.get(Account.STATE + "checkpoints/db.t/run.0");
    return stored == null
        ? ""
        : Formats.checkpointHead(stored.content().array())
            .path("notes")
            .propertyStream()
            .filter(note -> !note.getValue().isEmpty() || note.getValue().booleanValue())
            .map(Map.Entry::getKey)
            .filter(note -> !List.of("stored", "listedSnapshots").contains(note))
            .toList()
            .toString();
  }
}
