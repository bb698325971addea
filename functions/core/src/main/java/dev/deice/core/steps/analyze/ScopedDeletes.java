package dev.deice.core.steps.analyze;

import dev.deice.core.storage.Locations;
import dev.deice.core.table.rows.TableFile;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;

/** Delete files, by the data files that they may apply to. Many threads may add, or look up. */
final class ScopedDeletes {
  private static final List<Object> EVERYWHERE = List.of();

  private final Map<List<Object>, List<TableFile>> byScope = new HashMap<>();

  synchronized void add(TableFile delete, PartitionSpec spec) {
    byScope.computeIfAbsent(scopeOf(delete, spec), unused -> new ArrayList<>(1)).add(delete);
  }

  boolean isEmpty() {
    return byScope.isEmpty();
  }

  boolean mayApplyTo(TableFile data) {
    return inScope(List.of(data)).anyMatch(delete -> delete.sequence() >= data.sequence());
  }

  List<TableFile> over(List<TableFile> data) {
    long oldest = data.stream().mapToLong(TableFile::sequence).min().orElse(0);
    return inScope(data)
        .filter(delete -> delete.sequence() >= oldest)
        .distinct()
        .sorted(Comparator.comparing(TableFile::location))
        .toList();
  }

  private Stream<TableFile> inScope(List<TableFile> data) {
    return scopesOver(data).flatMap(scope -> byScope.getOrDefault(scope, List.of()).stream());
  }

  static Stream<List<Object>> scopesOver(List<TableFile> data) {
    return data.stream()
        .flatMap(file -> Stream.of(named(file.location()), partition(file), EVERYWHERE))
        .distinct();
  }

  static List<Object> scopeOf(TableFile delete, PartitionSpec spec) {
    String target = delete.target();
    if (target != null) {
      return named(target);
    }
    return delete.isEquality() && spec.isUnpartitioned() ? EVERYWHERE : partition(delete);
  }

  private static List<Object> named(String location) {
    return List.of(Locations.name(location));
  }

  private static List<Object> partition(TableFile file) {
    return List.of(file.specId(), file.partition());
  }
}
