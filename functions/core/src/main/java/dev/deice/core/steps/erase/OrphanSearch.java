package dev.deice.core.steps.erase;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.DeniedException;
import dev.deice.core.storage.Locations;
import dev.deice.core.storage.ParallelLister;
import dev.deice.core.storage.Storage;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.AvroFiles;
import dev.deice.core.table.FileKind;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.TableLayout;
import dev.deice.core.table.cleanup.WorkLimits;
import dev.deice.core.table.commit.OwnStatistics;
import dev.deice.core.table.rows.TableFile;
import dev.deice.core.table.rows.UnsupportedFileException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/** Searches the objects that no snapshot refers to: orphan files and noncurrent versions. */
record OrphanSearch(
    OpenTable table,
    List<FileSearch> files,
    ManifestSearch manifests,
    PartitionStatisticsSearch statistics,
    SearchProgress progress) {
  private static final Map<String, FileFormat> MAGIC =
      Map.ofEntries(
          Map.entry("PAR1", FileFormat.PARQUET),
          Map.entry("ORC", FileFormat.ORC),
          Map.entry("Obj", FileFormat.AVRO),
          Map.entry("PFA1", FileFormat.PUFFIN));

  record UnreferencedFile(StoredFile file, @Nullable String versionId, Storage storage) {}

  /** Call after all live files are recorded. {@code reached} are the manifests and statistics. */
  List<UnreferencedFile> list(Set<String> reached, WorkLimits limits) {
    if (table.catalog().isManaged()) {
      progress.noteUnsearched(
          table.layout().location(),
          "S3 Tables cannot be listed, so unreferenced files were not searched.");
      return List.of();
    }
    Set<String> keys = reached.stream().map(progress::key).collect(Collectors.toSet());
    List<UnreferencedFile> found = new ArrayList<>();
    new ParallelLister(table.storage(), limits.tasks(), table.layout().ranges())
        .run(
            limits.budget(),
            page ->
                page.stream()
                    .filter(file -> !progress.isLive(file.location()))
                    .filter(file -> !keys.contains(progress.key(file.location())))
                    .forEach(file -> found.add(new UnreferencedFile(file, null, table.storage()))));
    for (String root : table.layout().roots()) {
      try {
        table
            .storage()
            .oldVersions(root + "/")
            .forEach(old -> found.add(new UnreferencedFile(old.file(), old.id(), old.storage())));
      } catch (DeniedException e) {
        progress.noteUnsearched(root, "Noncurrent versions were not searched. " + e.getMessage());
      }
    }
    found.removeIf(
        unreferenced ->
            unreferenced.file().bytes() == 0
                || TableLayout.isOwn(unreferenced.file().location())
                || Locations.name(unreferenced.file().location())
                    .matches(".*\\.crc|version-hint\\.text|_SUCCESS")
                || !(isPartitionStatistics(unreferenced)
                    || Set.of(FileKind.DATA, FileKind.MANIFEST)
                        .contains(table.layout().kind(unreferenced.file().location()))));
    return found;
  }

  private boolean isPartitionStatistics(UnreferencedFile unreferenced) {
    String location = unreferenced.file().location();
    return table.layout().kind(location) == FileKind.STATISTICS
        && TableLayout.isPartitionStatistics(location);
  }

  /** Checks only the folder and extension, because writers name manifests differently. */
  boolean mayBeManifest(UnreferencedFile unreferenced) {
    String location = unreferenced.file().location();
    return table.layout().holdsMetadata(location) && location.endsWith(".avro");
  }

  void search(UnreferencedFile unreferenced) {
    if (isPartitionStatistics(unreferenced) && !statistics.canMatch()) {
      return;
    }
    progress.examine(
        unreferenced.file().location(),
        unreferenced.versionId(),
        kind(unreferenced),
        Set.of(),
        () -> count(unreferenced));
  }

  private MatchingFile.Kind kind(UnreferencedFile unreferenced) {
    if (unreferenced.versionId() != null) {
      return MatchingFile.Kind.NONCURRENT;
    }
    return isPartitionStatistics(unreferenced)
            && OwnStatistics.isOwn(unreferenced.file().location())
        ? MatchingFile.Kind.STATISTICS
        : MatchingFile.Kind.ORPHAN;
  }

  private long count(UnreferencedFile unreferenced) {
    if (isPartitionStatistics(unreferenced)) {
      return statistics.count(unreferenced.storage(), unreferenced.file().location(), false);
    }
    return mayBeManifest(unreferenced) ? inManifest(unreferenced) : inRows(unreferenced);
  }

  private long inManifest(UnreferencedFile unreferenced) {
    byte[] content = unreferenced.storage().read(unreferenced.file().location(), Storage.WHOLE);
    try (var records = AvroFiles.records(new ByteArrayInputStream(content))) {
      if (records.getSchema().getField("data_file") != null) {
        return progress.matchingEntries(manifests.read(content));
      }
      return records.getSchema().getField("manifest_path") == null ? inRows(unreferenced) : 0;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private long inRows(UnreferencedFile unreferenced) {
    // Athena's files have no extension.
    String start =
        new String(unreferenced.storage().read(unreferenced.file().location(), 4), ISO_8859_1);
    FileFormat format =
        MAGIC.entrySet().stream()
            .filter(magic -> start.startsWith(magic.getKey()))
            .map(Map.Entry::getValue)
            .findFirst()
            .orElseThrow(() -> new UnsupportedFileException("It is not Parquet, ORC or Avro."));
    if (format == FileFormat.PUFFIN) {
      return 0;
    }
    return Stream.of(FileContent.EQUALITY_DELETES, FileContent.POSITION_DELETES)
        .map(content -> TableFile.undescribed(unreferenced.file(), format, content))
        .mapToLong(file -> countAs(file, unreferenced.storage()))
        .max()
        .orElseThrow();
  }

  /** The file's content type is unknown, so a failure to read it as position deletes is ignored. */
  private long countAs(TableFile file, Storage storage) {
    try {
      return files.stream()
          .mapToLong(search -> search.inUndescribed(file, progress.resources(storage)))
          .max()
          .orElseThrow();
    } catch (UnsupportedFileException | DeiceException e) {
      if (file.content() == FileContent.POSITION_DELETES
          && !(e instanceof DeiceException failure && !failure.isBadFile())) {
        return 0;
      }
      throw e;
    }
  }
}
