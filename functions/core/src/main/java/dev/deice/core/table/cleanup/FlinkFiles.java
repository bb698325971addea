package dev.deice.core.table.cleanup;

import dev.deice.core.policy.Policy;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.runtime.ParallelTasks;
import dev.deice.core.storage.KeyRange;
import dev.deice.core.storage.Locations;
import dev.deice.core.storage.ParallelLister;
import dev.deice.core.storage.Storage;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.FileKind;
import dev.deice.core.table.ManifestScanner;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.SnapshotEntry;
import dev.deice.core.table.TableLayout;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Protects uncommitted Flink checkpoints, whose files are in manifests that no snapshot names. */
final class FlinkFiles {
  // Also matches a job whose snapshots have expired, or that never committed. The dynamic sink adds
  // a suffix.
  private static final Pattern JOB_ID =
      Pattern.compile("\\p{XDigit}{32}-.*-\\d+-\\d+-\\d+(-.*)?\\.avro");
  private static final int JOB_ID_LENGTH = 32;

  private final OpenTable table;
  private final Policy policy;
  private final Set<String> committingJobs = new HashSet<>();
  private final Set<String> jobs = new TreeSet<>();
  private final Map<String, StoredFile> manifests = new LinkedHashMap<>();

  FlinkFiles(OpenTable table, Policy policy) {
    this.table = table;
    this.policy = policy;
    for (SnapshotEntry snapshot : table.version().snapshots().values()) {
      snapshot.flinkJob().ifPresent(committingJobs::add);
    }
    committingJobs.remove("");
  }

  void accept(StoredFile file) {
    if (file.location().endsWith(".avro")
        && job(file).isPresent()
        && table.layout().kind(file.location()) == FileKind.DATA) {
      note(file);
    }
  }

  /** Lists {@code flink.manifests.location}, unless the table's own listing covers it. */
  void listOwnFolder(ParallelTasks tasks, Predicate<String> reported) {
    String declared = table.version().properties().getOrDefault(TableLayout.FLINK_FOLDER, "");
    if (declared.isBlank() || policy.ignoresFlinkJob("all")) {
      return;
    }
    String folder = Locations.withoutTrailingSlash(table.storage().resolve(declared));
    String example = folder + "/manifest.avro";
    if (table.layout().covers(example) && !reported.test(example)) {
      return;
    }
    try {
      ParallelLister.forEachFile(
          table.storage(),
          tasks,
          KeyRange.folder(folder),
          file -> file.location().endsWith(".avro"),
          this::note);
    } catch (DeiceException e) {
      throw new DeiceException(
          e.code(),
          "The table's %s may name files that Flink has yet to commit, and cannot be listed. %s Let deice list and read that folder. Only if no Flink job writes here or will be restored, set retiredFlinkJobs to all."
              .formatted(TableLayout.FLINK_FOLDER, e.getMessage()),
          e);
    }
  }

  private Optional<String> job(StoredFile file) {
    String name = Locations.name(file.location());
    if (name.startsWith("-", JOB_ID_LENGTH) && JOB_ID.matcher(name).matches()) {
      return Optional.of(name.substring(0, JOB_ID_LENGTH));
    }
    return committingJobs.isEmpty()
        ? Optional.empty()
        : committingJobs.stream().filter(name::startsWith).findFirst();
  }

  private void note(StoredFile file) {
    Optional<String> job = job(file);
    if (job.isPresent() && !policy.ignoresFlinkJob(job.get())) {
      jobs.add(job.get());
      manifests.put(file.location(), file);
    }
  }

  Set<String> jobs() {
    return jobs;
  }

  List<StoredFile> manifests() {
    return List.copyOf(manifests.values());
  }

  /** Keeps Flink's manifests and their files. Returns the manifests that look like orphans. */
  static List<String> hold(Storage storage, CleanupPlan plan, ReferenceChecker references) {
    DeletionCandidates candidates = plan.candidates();
    List<String> held = new ArrayList<>();
    for (StoredFile file : plan.flinkManifests()) {
      references.keep(file.location());
      // A folder outside the table may serve other tables too.
      var ours =
          new AtomicBoolean(candidates.hasReason(file, DeletionCandidates.Reason.UNREFERENCED));
      var manifest = new ManifestScanner.Manifest(file.location(), file.bytes(), false);
      Consumer<ManifestScanner.Entry> keep =
          entry -> {
            references.keep(entry.file());
            if (candidates.layout().owns(storage.resolve(entry.file()))) {
              ours.set(true);
            }
          };
      // Flink removes the manifest once it has committed, and cannot restore from a broken one.
      ManifestScanner.ifReadable(() -> new ManifestScanner(storage).read(manifest, keep));
      if (ours.get() && file.modifiedMillis() < candidates.orphanCutoff()) {
        held.add(file.location());
      }
    }
    return held;
  }
}
