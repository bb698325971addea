package dev.deice.core.steps.analyze;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.catalog.TableName;
import dev.deice.core.fixture.RowTable;
import dev.deice.core.fixture.RunResult;
import dev.deice.core.fixture.WarehouseTestBase;
import dev.deice.core.runtime.ParallelTasks;
import dev.deice.core.runtime.ProgressListener;
import dev.deice.core.runtime.TimeBudget;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.TableCommitter;
import dev.deice.core.table.cleanup.WorkLimits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.datasketches.common.Family;
import org.apache.datasketches.memory.Memory;
import org.apache.datasketches.theta.CompactSketch;
import org.apache.datasketches.theta.UpdateSketch;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.puffin.PuffinReader;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;

/** Runs the step on the table {@code people}, and reads its statistics with Iceberg. */
abstract class AnalyzeTestBase extends WarehouseTestBase {
  RowTable people;

  DataFile append(String city, int from, int to) {
    return people.append(RowTable.in(city, IntStream.range(from, to).toArray()));
  }

  RunResult run(String... input) {
    warehouse.calls.reset();
    return runAsPrepared(input);
  }

  RunResult runAsPrepared(String... input) {
    return people.run(
        Stream.concat(Stream.of("steps", "analyze"), Stream.of(input)).toArray(String[]::new));
  }

  static AnalyzeResult figures(RunResult result) {
    return result.report().steps().stream()
        .flatMap(step -> Stream.of(step.figures(), step.plannedFigures()))
        .filter(figures -> figures != null)
        .map(figures -> Json.MAPPER.convertValue(figures, AnalyzeResult.class))
        .findFirst()
        .orElseThrow();
  }

  AnalyzeResult analyze(String... input) {
    return figures(run(input).ok().deleted());
  }

  /** The data and delete files that the last run read. */
  List<String> filesRead() {
    return warehouse.calls.targets("read", "/data/").stream().distinct().toList();
  }

  long head() {
    return people.load().currentSnapshot().snapshotId();
  }

  OpenTable open() {
    return OpenTable.open(
        warehouse.services().catalog(), warehouse.storage, TableName.parse("db.people"));
  }

  SnapshotFiles currentFiles() {
    OpenTable open = open();
    var limits =
        new WorkLimits(
            new ParallelTasks(4), TimeBudget.unlimited(Clock.systemUTC()), ProgressListener.SILENT);
    TableMetadata metadata = new TableCommitter(open).parse(open.version());
    return new SnapshotFiles(open, metadata, open.version().current().orElseThrow(), limits);
  }

  StatisticsFile statistics() {
    long head = head();
    return people.load().statisticsFiles().stream()
        .filter(file -> file.snapshotId() == head)
        .findFirst()
        .orElseThrow();
  }

  /** What a planner finds for the current snapshot, by column name. */
  Map<String, Long> estimates() {
    Table table = people.load();
    Map<String, Long> found = new HashMap<>();
    statistics().blobMetadata().stream()
        .filter(blob -> blob.type().equals("apache-datasketches-theta-v1"))
        .forEach(
            blob ->
                found.put(
                    table.schema().findColumnName(blob.fields().get(0)),
                    Long.valueOf(blob.properties().get("ndv"))));
    return found;
  }

  Map<Integer, byte[]> blobs() {
    StatisticsFile file = statistics();
    Map<Integer, byte[]> found = new HashMap<>();
    try (PuffinReader reader =
        Puffin.read(people.load().io().newInputFile(file.path()))
            .withFileSize(file.fileSizeInBytes())
            .withFooterSize(file.fileFooterSizeInBytes())
            .build()) {
      reader
          .readAll(reader.fileMetadata().blobs())
          .forEach(
              blob ->
                  found.put(
                      blob.first().inputFields().get(0), ByteBuffers.toByteArray(blob.second())));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return found;
  }

  /** For up to 4,096 values, the bytes must be those that the Puffin specification describes. */
  void assertSketchesAreOfTheRows() {
    Table table = people.load();
    List<Record> rows = RowTable.all(IcebergGenerics.read(table).build());
    var internal = new InternalRecordWrapper(table.schema().asStruct());
    Map<Integer, byte[]> stored = blobs();
    List<Types.NestedField> columns = table.schema().columns();
    for (int index = 0; index < columns.size(); index++) {
      Types.NestedField column = columns.get(index);
      if (!column.type().isPrimitiveType()) {
        continue;
      }
      UpdateSketch expected = UpdateSketch.builder().setFamily(Family.ALPHA).build();
      for (Record row : rows) {
        Object value = internal.wrap(row).get(index, Object.class);
        expected.update(ByteBuffers.toByteArray(Conversions.toByteBuffer(column.type(), value)));
      }
      assertThat(CompactSketch.heapify(Memory.wrap(stored.remove(column.fieldId()))).toByteArray())
          .as(column.name())
          .isEqualTo(expected.compact().toByteArray());
    }
    assertThat(stored).isEmpty();
  }
}
