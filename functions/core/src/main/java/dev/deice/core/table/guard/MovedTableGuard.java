package dev.deice.core.table.guard;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.storage.Locations;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.ManifestScanner;
import dev.deice.core.table.MetadataHeader;
import dev.deice.core.table.MetadataName;
import dev.deice.core.table.MetadataReader;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.TableCommitter;
import dev.deice.core.table.TableVersion;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/**
 * Refuses a table whose catalog entry is stale. A failed or running commit leaves a metadata file
 * one version ahead, but only commits through another catalog build on such a file.
 */
public record MovedTableGuard(OpenTable table) {
  // Each file is read whole. A forked history shows in its newest files.
  private static final int MOST_FORKS_READ = 3;
  private static final Duration LONGEST_COMMIT = Duration.ofHours(1);
  // The skew that Iceberg allows between the entries of a log.
  private static final Duration CLOCK_SKEW = Duration.ofMinutes(1);

  /** Checks storage directly, because the listing may be out of date. */
  public void checkAgain() {
    TableGuards.checkCommitsGoThroughCatalog(table);
    OptionalLong hadoop = lastHadoopVersion();
    if (hadoop.isPresent()) {
      List<StoredFile> later = startingWith("v" + (hadoop.getAsLong() + 1) + ".");
      if (!later.isEmpty()) {
        // This catalog may itself use Hadoop-style names.
        table.refresh();
        checkHadoopLine(later.stream().filter(this::isOurs).toList());
      }
    }
    String ahead = MetadataName.prefix(MetadataName.of(table.version().file()).number() + 2);
    for (StoredFile file : startingWith(ahead)) {
      if (isAhead(file, table.refresh()) && isOurs(file)) {
        throw moved(file);
      }
    }
  }

  private boolean isOurs(StoredFile file) {
    return MetadataHeader.identity(table.storage(), file.location())
        .filter(header -> header.uuid().equals(table.version().uuid()))
        .isPresent();
  }

  /**
   * Fails on an old commit that is one version ahead of the catalog. A writer that lost a race
   * would have left the pointer moved, so either a writer crashed or the table moved and has had
   * one commit.
   */
  public void checkForLoneCommit(long nowMillis) {
    if (table.isBeingAdopted()) {
      return;
    }
    TableVersion ours = table.version();
    long next = MetadataName.of(ours.file()).number() + 1;
    List<StoredFile> files = new ArrayList<>(startingWith(MetadataName.prefix(next)));
    // Some catalogs start the numbering again.
    startingWith(MetadataName.prefix(0)).stream()
        .filter(file -> file.modifiedMillis() > ours.lastUpdatedMillis())
        .filter(file -> !names(ours).contains(Locations.name(file.location())))
        .forEach(files::add);
    for (StoredFile file : files) {
      if (file.modifiedMillis() < nowMillis - LONGEST_COMMIT.toMillis()
          && !new TableCommitter(table).wrote(file.location())
          && read(file)
              .filter(theirs -> names(theirs).contains(Locations.name(ours.file())))
              .isPresent()
          && table.refresh().file().equals(ours.file())) {
        throw new DeiceException(
            ErrorCode.TABLE_MOVED,
            "%s is a commit to %s that the catalog never recorded. If the table lives in another catalog now, remove this entry without purging. If a writer died in mid-commit, the next commit clears this, or run once on %s alone with --adopt."
                .formatted(file.location(), table.name(), table.name()));
      }
    }
  }

  private static Set<String> names(TableVersion version) {
    return version.metadataFiles().stream().map(Locations::name).collect(Collectors.toSet());
  }

  private List<StoredFile> startingWith(String name) {
    String prefix = table.layout().metadataFolder() + "/" + name;
    return table.storage().list(prefix, null, null).files().stream()
        .filter(file -> MetadataName.isMetadataFile(file.location()))
        .toList();
  }

  /** Fails on a file that is ahead of the catalog. All the given files have the table's UUID. */
  void checkAhead(List<StoredFile> offTheLog, List<StoredFile> onTheLog) {
    MetadataName current = MetadataName.of(table.version().file());
    long newestKnown = onTheLog.stream().mapToLong(StoredFile::modifiedMillis).max().orElse(0);
    for (StoredFile file : offTheLog) {
      MetadataName name = MetadataName.of(file.location());
      // Numbering restarts when the naming style changes, so then only times can be compared.
      boolean comparable = !name.byRename() && current.number() >= 0;
      if (comparable
          ? isAhead(file, table.version())
          : file.modifiedMillis() > newestKnown && (name.byRename() || name.number() > 0)) {
        throw moved(file);
      }
    }
  }

  private static boolean isAhead(StoredFile file, TableVersion version) {
    return number(file) > MetadataName.of(version.file()).number() + 1;
  }

  /** Fails if a registered Hadoop table has had more commits there, even before this catalog's. */
  void checkHadoopLine(List<StoredFile> offTheLog) {
    TableVersion ours = table.version();
    OptionalLong registered = lastHadoopVersion();
    Optional<StoredFile> newest =
        offTheLog.stream()
            .filter(file -> MetadataName.of(file.location()).byRename())
            .max(Comparator.comparingLong(MovedTableGuard::number))
            .filter(file -> number(file) > registered.orElse(-1));
    Optional<TableVersion> theirs = newest.flatMap(this::read);
    if (theirs.isEmpty()) {
      return;
    }
    long time = theirs.get().lastUpdatedMillis();
    // Some catalogs register a copy of the file, which keeps its time.
    if (time != ours.lastUpdatedMillis()
        && ours.metadataLog().stream().noneMatch(entry -> entry.timestamp() == time)
        && (registered.isPresent() || time > firstLogged(ours) + CLOCK_SKEW.toMillis())) {
      throw moved(newest.orElseThrow());
    }
  }

  private OptionalLong lastHadoopVersion() {
    return LongStream.concat(
            OwnershipProperties.hadoopVersion(table.version()).stream(),
            table.version().metadataFiles().stream()
                .map(MetadataName::of)
                .filter(MetadataName::byRename)
                .mapToLong(MetadataName::number))
        .max();
  }

  /** Fails on a forked history whose version numbers are no higher than this catalog's. */
  void checkForFork(List<StoredFile> offTheLog, List<StoredFile> onTheLog) {
    Map<Long, Long> ourTimesByNext = new HashMap<>();
    onTheLog.stream()
        .filter(file -> number(file) >= 0)
        .forEach(file -> ourTimesByNext.put(number(file) + 1, file.modifiedMillis()));
    long logBegan =
        onTheLog.stream().mapToLong(StoredFile::modifiedMillis).min().orElse(Long.MAX_VALUE);
    long lowest = onTheLog.stream().mapToLong(MovedTableGuard::number).min().orElse(0);
    Set<Long> otherNumbers =
        offTheLog.stream().map(MovedTableGuard::number).collect(Collectors.toSet());
    offTheLog.stream()
        // Some catalogs give every file the number 0, or none.
        .filter(file -> number(file) <= 0 || otherNumbers.contains(number(file) - 1))
        // A fork that ended before this history continued was abandoned by hand. A gap in the log
        // proves nothing, because some writers omit the previous file.
        .filter(
            file ->
                Optional.ofNullable(ourTimesByNext.get(number(file)))
                    .map(time -> file.modifiedMillis() >= time)
                    .orElse(
                        number(file) <= Math.max(0, lowest) && file.modifiedMillis() > logBegan))
        .sorted(
            Comparator.comparingLong(StoredFile::modifiedMillis)
                .thenComparingLong(MovedTableGuard::number)
                .reversed())
        .limit(MOST_FORKS_READ)
        .filter(file -> hasForeignPredecessor(file, ourTimesByNext.containsKey(number(file))))
        .findFirst()
        .ifPresent(
            file -> {
              throw moved(file);
            });
  }

  /**
   * Whether the file's predecessor is outside this table's history. Beyond the log's version
   * numbers, it compares the times recorded in the files, since copying a table reorders
   * modification times.
   */
  private boolean hasForeignPredecessor(StoredFile file, boolean besideOurLog) {
    TableVersion ours = table.version();
    var log = read(file).map(TableVersion::metadataLog).orElse(List.of());
    if (log.isEmpty()) {
      return false;
    }
    var predecessor = log.get(log.size() - 1);
    return !names(ours).contains(Locations.name(predecessor.file()))
        && (besideOurLog || predecessor.timestamp() > firstLogged(ours) + CLOCK_SKEW.toMillis());
  }

  private static long firstLogged(TableVersion version) {
    return version.metadataLog().isEmpty()
        ? version.lastUpdatedMillis()
        : version.metadataLog().get(0).timestamp();
  }

  private Optional<TableVersion> read(StoredFile file) {
    return ManifestScanner.readIfIntact(
        () -> MetadataReader.read(table.storage(), file.location()));
  }

  private static long number(StoredFile file) {
    return MetadataName.of(file.location()).number();
  }

  private DeiceException moved(StoredFile file) {
    return new DeiceException(
        ErrorCode.TABLE_MOVED,
        "The catalog has %s at %s, but %s shows commits that it does not know. The table seems to live in another catalog now. Maintain it there and remove this entry without purging, or register the newest metadata file."
            .formatted(table.name(), table.version().file(), file.location()));
  }
}
