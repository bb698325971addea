package dev.deice.core.steps.erase;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.storage.Storage;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.IntegrityCheck;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.SnapshotEntry;
import dev.deice.core.table.StorageFileIO;
import dev.deice.core.table.cleanup.WorkLimits;
import dev.deice.core.table.contents.LiveFilesReader;
import dev.deice.core.table.rows.RewriteResources;
import dev.deice.core.table.rows.RewriteTask;
import dev.deice.core.table.rows.TableFile;
import dev.deice.core.table.rows.UnsupportedFileException;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.commons.io.function.Uncheck;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.CloseableIterable;

/** Searches every stored file of one table version for matching rows. It changes nothing. */
public final class TableSearch {

  private final OpenTable table;
  private final TableMetadata metadata;
  private final ErasureQuery query;
  private final Predicate<ContentFile<?>> mayMatch;
  private final WorkLimits limits;
  private final List<FileSearch> files;
  private final ManifestSearch manifestSearch;
  private final SearchProgress progress;
  private final IntegrityCheck integrity;
  private final Map<String, Set<Long>> snapshotsByManifest = new ConcurrentHashMap<>();
  private final Map<String, List<ManifestSearch.Entry>> entries = new ConcurrentHashMap<>();
  private final Map<String, Candidate> candidates = new ConcurrentHashMap<>();
  private final Set<String> ruledOut = ConcurrentHashMap.newKeySet();

  private record Listed(ManifestFile manifest, SnapshotEntry snapshot) {}

  private record Candidate(TableFile file, Set<String> manifests) {}

  /** {@code known} are files that an earlier search matched, whose bounds may outlive them. */
  public TableSearch(
      OpenTable table,
      TableMetadata metadata,
      ErasureQuery query,
      WorkLimits limits,
      Set<String> known) {
    this.table = table;
    this.metadata = metadata;
    this.query = query;
    this.mayMatch =
        query.trustsBounds()
            ? new BoundsFilter(metadata, query.predicate(metadata.schema()))::mayMatch
            : file -> true;
    this.limits = limits;
    this.integrity = new IntegrityCheck(table);
    this.files = query.searches(metadata);
    this.manifestSearch = new ManifestSearch(metadata, files.get(0).matcher());
    this.progress = new SearchProgress(table, limits, known);
  }

  public Matches run() {
    progress.each(
        "reading manifests", listManifests(), manifest -> Uncheck.run(() -> read(manifest)));
    progress.each("reading files", List.copyOf(candidates.values()), this::search);
    var statistics =
        new PartitionStatisticsSearch(
            metadata, query.predicate(metadata.schema()), files.get(0).matcher());
    if (statistics.canMatch()) {
      search(statistics);
    }
    var orphanSearch = new OrphanSearch(table, files, manifestSearch, statistics, progress);
    Set<String> reached = new HashSet<>(snapshotsByManifest.keySet());
    metadata.partitionStatisticsFiles().forEach(file -> reached.add(file.path()));
    List<OrphanSearch.UnreferencedFile> found = orphanSearch.list(reached, limits);
    progress.each(
        "reading unreferenced files",
        found.stream().filter(unreferenced -> !orphanSearch.mayBeManifest(unreferenced)).toList(),
        orphanSearch::search);
    progress.noteExternalFiles();
    // Manifests are checked now, because their entries' result depends on which files matched.
    entries.forEach(
        (manifest, all) -> {
          long matching = progress.matchingEntries(all);
          progress.note(
              manifest, null, MatchingFile.Kind.MANIFEST, matching, snapshotsOf(manifest));
        });
    progress.each(
        "reading unreferenced manifests",
        found.stream().filter(orphanSearch::mayBeManifest).toList(),
        orphanSearch::search);
    ruledOut.removeAll(candidates.keySet());
    return progress.close(unpublished(), ruledOut.size());
  }

  private List<Listed> listManifests() {
    Map<String, Listed> manifests = new ConcurrentHashMap<>();
    limits
        .tasks()
        .forEach(
            List.copyOf(table.version().snapshots().values()),
            snapshot -> {
              Storage checked = integrity.storageOf(snapshot);
              var reader = new LiveFilesReader(checked, limits.tasks(), limits.listener());
              for (ManifestFile manifest : reader.manifests(snapshot)) {
                manifests.putIfAbsent(manifest.path(), new Listed(manifest, snapshot));
                snapshotsByManifest
                    .computeIfAbsent(manifest.path(), path -> ConcurrentHashMap.newKeySet())
                    .add(snapshot.id());
              }
            });
    return List.copyOf(manifests.values());
  }

  private void read(Listed listed) throws IOException {
    ManifestFile manifest = listed.manifest();
    byte[] content = table.storage().read(manifest.path(), Storage.WHOLE);
    if (content.length != manifest.length()) {
      // This read fails if the manifest is truncated.
      content = integrity.storageOf(listed.snapshot()).read(manifest.path(), Storage.WHOLE);
    }
    List<ManifestSearch.Entry> all = manifestSearch.read(content);
    entries.put(manifest.path(), all);
    progress.noteManifest(all);
    var io = new StorageFileIO(table.storage());
    try (CloseableIterable<? extends ContentFile<?>> live =
        manifest.content() == ManifestContent.DATA
            ? ManifestFiles.read(manifest, io, metadata.specsById())
            : ManifestFiles.readDeleteManifest(manifest, io, metadata.specsById())) {
      for (ContentFile<?> file : live) {
        // A delete file's bounds do not cover the other columns that it may carry.
        if (file.content() == FileContent.DATA && !mayMatch.test(file)) {
          ruledOut.add(file.location());
        } else if (file.format() != FileFormat.PUFFIN) {
          candidates
              .computeIfAbsent(file.location(), location -> candidate(file))
              .manifests()
              .add(manifest.path());
        }
      }
    }
  }

  private Candidate candidate(ContentFile<?> file) {
    return new Candidate(
        TableFile.of(file, metadata.spec(file.specId())), ConcurrentHashMap.newKeySet());
  }

  private void search(Candidate candidate) {
    TableFile file = candidate.file();
    Set<Long> snapshots =
        candidate.manifests().stream()
            .flatMap(manifest -> snapshotsOf(manifest).stream())
            .collect(Collectors.toSet());

    progress.examine(
        file.location(),
        null,
        file.content() == FileContent.DATA ? MatchingFile.Kind.DATA : MatchingFile.Kind.DELETES,
        snapshots,
        () -> matchingRows(file));
  }

  /** A match names no snapshot, since it can go without one. */
  private void search(PartitionStatisticsSearch statistics) {
    progress.each(
        "reading partition statistics",
        metadata.partitionStatisticsFiles().stream().map(file -> file.path()).distinct().toList(),
        file ->
            progress.examine(
                file,
                null,
                MatchingFile.Kind.STATISTICS,
                Set.of(),
                () -> statistics.count(table.storage(), file, true)));
  }

  private long matchingRows(TableFile file) {
    return query.count(
        new ErasureQuery.Reading(
            file,
            metadata.currentSchemaId(),
            metadata.property(TableProperties.DEFAULT_NAME_MAPPING, "")),
        () -> files.stream().mapToLong(search -> count(search, file)).max().orElseThrow());
  }

  private long count(FileSearch search, TableFile file) {
    RewriteResources resources = progress.resources(table.storage());
    if (file.content() != FileContent.DATA) {
      return search.inDeletes(file, resources);
    }
    try {
      return search.inData(file, List.of(), resources);
    } catch (UnsupportedFileException e) {
      // Rows that contradict their partition can still prove a match, but not rule one out.
      var bare = new StoredFile(file.location(), file.bytes(), 0);
      long rows =
          search.inUndescribed(
              TableFile.undescribed(bare, file.format(), FileContent.EQUALITY_DELETES), resources);
      if (rows == 0) {
        throw e;
      }
      return rows;
    }
  }

  /** Returns the staged snapshots whose rows are on no branch yet. */
  private Set<Long> unpublished() {
    Set<Long> staged = new HashSet<>();
    Set<String> picked = new HashSet<>();
    for (var snapshot : metadata.snapshots()) {
      Map<String, String> summary = Objects.requireNonNullElse(snapshot.summary(), Map.of());
      if (summary.containsKey("wap.id")) {
        staged.add(snapshot.snapshotId());
      }
      picked.add(summary.getOrDefault("source-snapshot-id", ""));
    }
    for (var ref : table.version().refs().values()) {
      table.version().ancestry(ref.snapshot()).forEach(snapshot -> staged.remove(snapshot.id()));
    }
    staged.removeIf(id -> picked.contains(id.toString()));
    return staged;
  }

  /** Counts the matching rows of these data files that their deletes do not hide. */
  public long visibleRows(List<RewriteTask> tasks) {
    var visible = new AtomicLong();
    progress.each(
        "applying deletes",
        tasks,
        each -> {
          try {
            RewriteResources resources = progress.resources(table.storage());
            visible.addAndGet(files.get(0).inData(each.files().get(0), each.deletes(), resources));
          } catch (UnsupportedFileException e) {
            throw new DeiceException(
                ErrorCode.UNSUPPORTED_FORMAT,
                "deice cannot tell which rows of " + table.name() + " are deleted. " + e.reason(),
                e);
          }
        });
    return visible.get();
  }

  private Set<Long> snapshotsOf(String manifest) {
    return snapshotsByManifest.getOrDefault(manifest, Set.of());
  }
}
