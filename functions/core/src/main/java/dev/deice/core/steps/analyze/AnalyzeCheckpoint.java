package dev.deice.core.steps.analyze;

import dev.deice.core.runtime.text.Json;
import dev.deice.core.steps.StepContext;
import dev.deice.core.table.StorageFileIO;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.io.function.Uncheck;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.puffin.Blob;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.puffin.PuffinWriter;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an unfinished pass for a later round or run: its snapshot, and a Puffin file for each group
 * of columns. It only saves time, so whatever is damaged or does not fit counts as absent.
 */
final class AnalyzeCheckpoint {
  private static final int FORMAT = 1;

  private final StepContext context;
  private final FileIO io;
  private @Nullable Head head;

  /** {@code fullPassReason} is set once the deletes have been found to need a full pass. */
  record Head(int format, long snapshot, int groups, @Nullable String fullPassReason) {}

  /** {@code scope} identifies all that the files and their order depend on. */
  record GroupState(int format, String scope, ScanProgress progress) {}

  record Group(Map<Integer, ColumnSketch> sketches, ScanProgress progress) {}

  AnalyzeCheckpoint(StepContext context) {
    this.context = context;
    this.io = new StorageFileIO(context.state().storage());
  }

  private String locate(String name) {
    return context.state().locate("checkpoints", context.table().name().toString(), name);
  }

  /** Returns the snapshot of an unfinished pass. */
  Optional<Long> snapshot() {
    head =
        context
            .state()
            .readIfPresent(locate("analyze"))
            .filter(json -> json.length > 0)
            .flatMap(json -> Json.readIfValid(json, Head.class))
            .filter(stored -> stored.format() == FORMAT)
            .orElse(null);
    return Optional.ofNullable(head).map(Head::snapshot);
  }

  Optional<Head> headOf(long snapshot) {
    return Optional.ofNullable(head).filter(stored -> stored.snapshot() == snapshot);
  }

  void saveHead(long snapshot, @Nullable String fullPassReason) {
    write(new Head(FORMAT, snapshot, groups(), fullPassReason));
  }

  private int groups() {
    return head == null ? 0 : head.groups();
  }

  private void write(Head next) {
    context.state().storage().write(locate("analyze"), Json.bytes(next));
    head = next;
  }

  Optional<Group> load(int group, String scope, Set<Integer> fieldIds) {
    if (group >= groups()) {
      return Optional.empty();
    }
    var file = new SketchFile(io.newInputFile(locate("analyze." + group)));
    return file.state(GroupState.class)
        .filter(state -> state.format() == FORMAT && scope.equals(state.scope()))
        .flatMap(state -> file.sketches(fieldIds).map(all -> new Group(all, state.progress())));
  }

  void save(long snapshot, int group, String scope, ScanProgress progress, Iterable<Blob> blobs) {
    // The head comes first, so that it names every file that there is to empty.
    String reason = headOf(snapshot).map(Head::fullPassReason).orElse(null);
    write(new Head(FORMAT, snapshot, Math.max(groups(), group + 1), reason));
    PuffinWriter writer =
        Puffin.write(io.newOutputFile(locate("analyze." + group)))
            .set(SketchFile.STATE, Json.text(new GroupState(FORMAT, scope, progress)))
            .build();
    blobs.forEach(writer::add);
    Uncheck.run(writer::close);
  }

  /** Empties the files, which hold hashes of values. That needs no permission to delete. */
  void clear() {
    if (head != null) {
      for (int group = 0; group < head.groups(); group++) {
        context.state().storage().write(locate("analyze." + group), new byte[0]);
      }
      context.state().storage().write(locate("analyze"), new byte[0]);
      head = null;
    }
  }
}
