package dev.deice.core.steps.erase;

import dev.deice.core.runtime.text.Json;
import dev.deice.core.steps.StepContext;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.Erasures;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.RefEntry;
import dev.deice.core.table.TimeProperty;
import dev.deice.core.table.retention.MetadataCommit;
import dev.deice.core.table.retention.RemovedRef;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.iceberg.TableMetadata;

/** Records an erasure in the table, for {@link Erasures} to read, and drops deice's own tags. */
public record ErasureMark(StepContext context, Instant began) {
  public ErasureMark(StepContext context) {
    this(context, context.clock().instant());
  }

  /** Call before anything is deleted. */
  public void begin() {
    commit(properties -> properties.put(Erasures.RUNNING, began.toString()));
  }

  /** Drops the tags that still point where they did, and returns their names. */
  public List<String> dropTags(Map<String, RefEntry> tags) {
    return commits()
        .commit(
            base ->
                tags.keySet().stream()
                    .filter(name -> Objects.equals(base.refs().get(name), tags.get(name)))
                    .toList(),
            (base, names) -> {
              context
                  .changes()
                  .audit(names.stream().map(name -> RemovedRef.tag(base, name)).toList());
              return names.isEmpty()
                  ? Optional.empty()
                  : Optional.of(metadata -> without(metadata, names));
            });
  }

  private static TableMetadata without(TableMetadata metadata, List<String> tags) {
    TableMetadata.Builder next = TableMetadata.buildFrom(metadata);
    tags.forEach(next::removeRef);
    return next.build();
  }

  /** Call after the last deletion. Returns the time of the end, by the storage's clock. */
  public Instant end(List<MatchingFile> remaining) {
    OpenTable table = context.table();
    table.refresh();
    List<String> locations =
        remaining.stream()
            .filter(file -> file.versionId() == null)
            .map(MatchingFile::location)
            .toList();
    Erasures.LeftFiles left = Erasures.LeftFiles.of(table).and(table, locations);
    String file = table.layout().erasureFile();
    // Written even if it names nothing, because its date is a reading of the storage's clock.
    context.changes().writeMarker(file, Json.bytes(left));
    long now = context.clock().millis();
    long ended =
        table
            .storage()
            .find(file)
            .map(StoredFile::modifiedMillis)
            .orElse(now + Erasures.LARGEST_SKEW.toMillis());
    if (left.equals(Erasures.LeftFiles.NONE)) {
      context.changes().deleteMarker(file);
    }
    boolean held =
        remaining.stream()
            .anyMatch(each -> each.snapshots() > 0 && each.kind() != MatchingFile.Kind.UNREADABLE);
    commit(
        properties -> {
          // Another erasure may have begun since the lease was released.
          properties.remove(Erasures.RUNNING, began.toString());
          advance(properties, Erasures.ENDED, ended);
          advance(properties, Erasures.LEFT, locations.isEmpty() ? TimeProperty.NEVER : ended);
          advance(properties, Erasures.HELD, held ? now : TimeProperty.NEVER);
        });
    return Instant.ofEpochMilli(ended);
  }

  private static void advance(Map<String, String> properties, String key, long millis) {
    if (millis > TimeProperty.millis(properties, key)) {
      properties.put(key, Instant.ofEpochMilli(millis).toString());
    }
  }

  private void commit(Consumer<Map<String, String>> change) {
    commits().changeProperties(change);
  }

  private MetadataCommit commits() {
    return MetadataCommit.guarded(context.table(), context.changes(), context.sleeper());
  }
}
