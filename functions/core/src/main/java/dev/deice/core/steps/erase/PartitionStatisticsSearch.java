package dev.deice.core.steps.erase;

import static org.apache.iceberg.PartitionStatistics.DATA_FILE_COUNT;
import static org.apache.iceberg.PartitionStatistics.EMPTY_PARTITION_FIELD;

import dev.deice.core.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.InternalData;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types;

/** Searches partition statistics, which hold the values of identity partitions. */
final class PartitionStatisticsSearch {
  private final PartialRowMatcher matcher;
  private final List<Integer> sources;
  private final List<Types.NestedField> fields = new ArrayList<>();

  PartitionStatisticsSearch(TableMetadata table, Expression predicate, PartialRowMatcher matcher) {
    this.matcher = matcher;
    Schema schema = table.schema();
    Set<Integer> compared = Binder.boundReferences(schema.asStruct(), List.of(predicate), true);
    Map<Integer, Integer> sourceByField = new TreeMap<>();
    table.specs().stream()
        .flatMap(spec -> spec.fields().stream())
        .filter(field -> field.transform().isIdentity() && compared.contains(field.sourceId()))
        .forEach(field -> sourceByField.put(field.fieldId(), field.sourceId()));
    sources = List.copyOf(sourceByField.values());
    sourceByField.forEach(
        (id, source) ->
            fields.add(Types.NestedField.optional(id, "field_" + id, schema.findType(source))));
  }

  boolean canMatch() {
    return !fields.isEmpty();
  }

  /**
   * Counts the matching partitions. In a {@code live} file, only those without data files count:
   * Iceberg keeps their rows, and the data files of the others are searched themselves.
   */
  long count(Storage storage, String location, boolean live) {
    byte[] content = storage.read(location, Storage.WHOLE);
    Schema projection =
        new Schema(
            Types.NestedField.required(
                EMPTY_PARTITION_FIELD.fieldId(),
                EMPTY_PARTITION_FIELD.name(),
                Types.StructType.of(fields)),
            DATA_FILE_COUNT);
    long matching = 0;
    try (CloseableIterable<StructLike> rows =
        InternalData.read(FileFormat.fromFileName(location), new InMemoryInputFile(content))
            .project(projection)
            .build()) {
      for (StructLike row : rows) {
        if ((!live || row.get(1, Integer.class) <= 0) && matches(row.get(0, StructLike.class))) {
          matching++;
        }
      }
    } catch (IOException | RuntimeException e) {
      // Statistics can be computed again, so a file that cannot be read may as well go.
      return 1;
    }
    return matching;
  }

  private boolean matches(StructLike partition) {
    return matcher.match(
        column ->
            IntStream.range(0, sources.size())
                .filter(index -> sources.get(index) == column.fieldId())
                .mapToObj(index -> partition.get(index, Object.class))
                .filter(Objects::nonNull)
                .toList(),
        false);
  }
}
