package dev.deice.core.monitor.unowned;

import dev.deice.core.monitor.unowned.UnownedReport.Folder;
import dev.deice.core.monitor.unowned.UnownedReport.IcebergTable;
import dev.deice.core.monitor.unowned.UnownedReport.Size;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.run.Services;
import dev.deice.core.runtime.text.Suggestions;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.storage.FileTotals;
import dev.deice.core.storage.KeyRange;
import dev.deice.core.storage.LocalStorage;
import dev.deice.core.storage.Locations;
import dev.deice.core.storage.ParallelLister;
import dev.deice.core.storage.ReadOnlyStorage;
import dev.deice.core.storage.Storage;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.MetadataHeader;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the folders of a location that belong to no table. The catalog is read both before and
 * after the listing, so that a table that is created or renamed meanwhile keeps its folder.
 */
public final class UnownedFolders {
  /** A folder that changed within this time may have a writer that the catalog does not know. */
  public static final Duration RECENT = Duration.ofDays(7);

  private static final int MOST_FOLDERS = 100_000;
  private static final String STATE = "deice's state folder";

  // Other machines and the stack may keep their state here too.
  private static final Pattern STATE_FILE =
      Pattern.compile(
          "/(manifest-cache/\\w+/[^/]+\\.manifest-cache|history/[^/]+\\.[^/]+/(runs|maintenance)\\.json"
              + "|audit/[^/]+\\.[^/]+/[^/]+/\\d+-[-\\p{XDigit}]{36}(-planned)?\\.jsonl)$");

  private final Services services;
  private final Storage storage;
  private final String location;
  private final Claims claims;
  private final OwnerReader owners;
  private final Map<String, FolderContents> found = new HashMap<>();
  private final Map<String, String> uuids = new ConcurrentHashMap<>();
  private final Set<String> stateFolders = new HashSet<>();
  private final Set<String> linkFolders = new HashSet<>();
  private FileTotals stored = FileTotals.NONE;

  private UnownedFolders(Services services, String typed) {
    this.services = services;
    this.storage = new ReadOnlyStorage(services.storage());
    this.location = Locations.normalized(storage.resolve(typed));
    this.claims = new Claims(storage, location);
    this.owners = new OwnerReader(services, storage, claims);
  }

  public static UnownedReport find(Services services, String location) {
    return new UnownedFolders(services, checked(location)).find();
  }

  /** Returns the location without stray spaces, or refuses it. */
  public static String checked(String typed) {
    String location = typed.strip();
    if (location.isEmpty()
        || !(Locations.scheme(location).equals("file")
            || location.matches("(?is)s3[an]?://[^/].*"))) {
      throw new DeiceException(
          ErrorCode.INVALID_INPUT,
          Suggestions.quote(typed)
              + " is not a location. Give a local folder, or one such as s3://bucket/warehouse.");
    }
    return location;
  }

  private UnownedReport find() {
    claims.folder(STATE, services.state().root());
    owners.readDeclared();
    list(
        location,
        file -> {
          stored = stored.plus(file);
          services.listener().update("listing", stored.files(), 0);
          add(file);
        });
    if (stored.files() == 0) {
      throw new DeiceException(
          ErrorCode.INVALID_INPUT,
          "There are no files in %s/. Give the whole name of a folder, without wildcards."
              .formatted(location));
    }
    if (!found.isEmpty()) {
      stateFolders.forEach(folder -> claims.folder(STATE, folder));
      // A table's path may lead through any link.
      linkFolders.forEach(claims::ownPartly);
      owners.readAll();
      identify();
      List<String> claimed =
          found.keySet().stream().filter(folder -> !claims.isUnowned(folder)).toList();
      claimed.forEach(found::remove);
      // What is claimed only in part may still hold unowned folders.
      claimed.stream()
          .filter(folder -> claims.owner(folder).isEmpty())
          .forEach(folder -> list(folder, this::add));
      found.keySet().removeIf(folder -> !claims.isUnowned(folder));
    }
    return report();
  }

  /** The action gets one file at a time. */
  private void list(String folder, Consumer<StoredFile> action) {
    if (Locations.bucket(folder).isEmpty()) {
      LocalStorage.walk(folder + "/", action, link -> linkFolders.add(Locations.parent(link)));
    } else {
      ParallelLister.forEachFile(
          storage,
          services.tasks(),
          KeyRange.folder(folder),
          file -> !file.location().endsWith("/"),
          action);
    }
  }

  private void add(StoredFile file) {
    Optional<String> folder = claims.unownedFolder(file.location());
    if (folder.isEmpty()) {
      return;
    }
    found.computeIfAbsent(folder.get(), key -> new FolderContents()).add(file);
    Matcher state = STATE_FILE.matcher(file.location());
    if (state.find()) {
      stateFolders.add(file.location().substring(0, state.start()));
    }
    if (found.size() > MOST_FOLDERS) {
      throw new DeiceException(
          ErrorCode.INVALID_INPUT,
          "%s/ has over %s folders outside every table's location. Give one of its folders instead."
              .formatted(location, Units.count(MOST_FOLDERS)));
    }
  }

  /**
   * Reads the UUID of each table found. A view keeps its folder, since not all catalogs list it.
   */
  private void identify() {
    services
        .tasks()
        .atMost(MetadataHeader.MOST_AT_ONCE)
        .forEach(
            found.entrySet().stream()
                .filter(folder -> claims.owner(folder.getKey()).isEmpty())
                .flatMap(folder -> folder.getValue().metadataFiles().stream())
                .filter(file -> claims.unownedFolder(file).isPresent())
                .toList(),
            file -> owners.orUnread(file, () -> identify(file)));
  }

  private void identify(String file) {
    MetadataHeader.identity(storage, file).ifPresent(header -> uuids.put(file, header.uuid()));
    if ("".equals(uuids.get(file)) && OwnerReader.isView(storage, file)) {
      claims.file("a view", file);
    }
  }

  private UnownedReport report() {
    Instant now = services.clock().instant();
    List<Folder> folders =
        found.entrySet().stream()
            .map(entry -> folder(entry.getKey(), entry.getValue(), now))
            .sorted(
                Comparator.<Folder>comparingLong(folder -> -folder.size().bytes())
                    .thenComparing(Folder::location))
            .toList();
    FileTotals total =
        found.values().stream()
            .map(FolderContents::totals)
            .reduce(FileTotals.NONE, FileTotals::plus);
    var unread = owners.failures();
    return new UnownedReport(
        location + "/",
        text(now),
        claims.owner(location).orElse(null),
        owners.tablesPresent(),
        Size.of(stored, stored),
        Size.of(total, stored),
        unread.isEmpty() ? folders : List.of(),
        unread.isEmpty() ? List.of() : folders,
        unread);
  }

  /** The final slash keeps a delete by prefix from reaching t2 through t. */
  private Folder folder(String folder, FolderContents contents, Instant now) {
    Instant modified = Instant.ofEpochMilli(contents.modifiedMillis());
    return new Folder(
        folder + "/",
        Size.of(contents.totals(), stored),
        text(modified),
        modified.isAfter(now.minus(RECENT)),
        contents.formats(),
        contents.metadataFiles().stream()
            .map(
                file ->
                    new IcebergTable(
                        file, owners.withUuid(uuids.getOrDefault(file, "")).orElse(null)))
            .toList());
  }

  private static String text(Instant time) {
    return time.truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
