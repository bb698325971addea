package dev.deice.core.recovery.recover;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.storage.Locations;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.Erasures;
import dev.deice.core.table.ManifestScanner;
import dev.deice.core.table.MetadataReader;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.SnapshotEntry;
import dev.deice.core.table.TableLayout;
import dev.deice.core.table.TableVersion;
import dev.deice.core.table.cleanup.WorkLimits;
import dev.deice.core.table.contents.ManifestEntries.Status;
import dev.deice.core.table.retention.OwnTags;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.ManifestFile;

/**
 * Builds the metadata that replaces a lost file: an ancestor's, with counters that are past those
 * of the lost commits. Pointing at the ancestor itself would use their numbers and row ids again.
 *
 * <p>The lost commits' manifest lists are usually still stored. Nothing tells them from a failed
 * commit's, so they do not join main, but each gets a tag that the owner can inspect and roll back
 * to.
 */
final class MetadataReset {
  private static final Pattern LIST = Pattern.compile("snap-(\\d{1,19})-.*");

  private final OpenTable table;
  private final Listing listing;
  private final Manifests manifests;
  private final TableVersion ancestor;
  private final ObjectNode json;
  private final Map<Long, SnapshotEntry> known;
  private final List<Cure> cures = new ArrayList<>();

  /** {@code table} reads the ancestor under the lost file's name. */
  MetadataReset(OpenTable table, WorkLimits limits, TableVersion ancestor) {
    this.table = table;
    this.listing = new Listing(table, limits);
    this.manifests = new Manifests(table, limits);
    this.ancestor = ancestor;
    this.json = (ObjectNode) MetadataReader.readTree(table.storage(), ancestor.file());
    this.known = new HashMap<>(ancestor.snapshots());
  }

  List<Cure> cures() {
    return cures;
  }

  byte[] build(String damage, long untilMillis) {
    String pointer = table.version().file();
    long lostCommits =
        Math.max(1, LostMetadata.number(pointer) - LostMetadata.number(ancestor.file()));
    cures.add(
        Cure.loss(
            Cure.Kind.RESET_METADATA,
            pointer,
            "%s The table goes back to %s, of %s. That loses %s, with any change to rows, schema, properties or refs."
                .formatted(
                    damage,
                    ancestor.file(),
                    Instant.ofEpochMilli(ancestor.lastUpdatedMillis()),
                    Units.count(lostCommits, "commit"))));
    json.withArray("metadata-log")
        .addObject()
        .put("timestamp-ms", ancestor.lastUpdatedMillis())
        .put("metadata-file", ancestor.file());
    raise("last-sequence-number", json.path("last-sequence-number").asLong() + lostCommits);
    for (StoredFile list : laterLists()) {
      ManifestScanner.ifReadable(() -> add(list, untilMillis));
    }
    return Json.bytes(json);
  }

  /** The last attempt of each snapshot that the ancestor lacks, in the order of their commits. */
  private List<StoredFile> laterLists() {
    long since = ancestor.lastUpdatedMillis() - Erasures.LARGEST_SKEW.toMillis();
    Map<Long, StoredFile> last = new HashMap<>();
    for (StoredFile file : listing.avroFiles("snap-")) {
      if (file.modifiedMillis() >= since && id(file) > 0 && !known.containsKey(id(file))) {
        last.put(id(file), file);
      }
    }
    return last.values().stream()
        .sorted(Comparator.comparingLong(this::sequence).thenComparing(Listing.OLDEST_FIRST))
        .toList();
  }

  private static long id(StoredFile list) {
    Matcher name = LIST.matcher(Locations.name(list.location()));
    return name.matches() ? NumberUtils.toLong(name.group(1), -1) : -1;
  }

  private long sequence(StoredFile list) {
    return ManifestScanner.readIfIntact(() -> ListRows.header(table.storage(), list.location()))
        .map(header -> NumberUtils.toLong(header.get("sequence-number")))
        .orElse(0L);
  }

  private void add(StoredFile file, long untilMillis) {
    long id = id(file);
    Map<String, String> header = ListRows.header(table.storage(), file.location());
    long parent = NumberUtils.toLong(header.get("parent-snapshot-id"), -1);
    long sequence = NumberUtils.toLong(header.get("sequence-number"));
    String location =
        TableLayout.declaredMetadataFolder(ancestor.location(), ancestor.properties())
            + file.location().substring(table.layout().metadataFolder().length());
    var snapshot = new SnapshotEntry(id, parent, file.modifiedMillis(), location, null, null, null);
    List<ManifestFile> listed = manifests.inList(snapshot);
    raise("last-sequence-number", sequence);
    for (ManifestFile each : listed) {
      raise("next-row-id", requireNonNullElse(each.firstRowId(), 0L) + ManifestRebuild.rows(each));
    }
    if (!isLater(parent, sequence)) {
      return;
    }
    List<ManifestFile> own = listed.stream().filter(each -> each.snapshotId() == id).toList();
    Optional<Integer> schemaId = own.stream().findFirst().flatMap(this::keepSchema);
    List<FileEntry> changes =
        manifests.all(own).stream().filter(entry -> entry.status() != Status.EXISTING).toList();
    List<FileEntry> added =
        changes.stream().filter(each -> each.isData() && each.status() == Status.ADDED).toList();
    ObjectNode node =
        json.withArray("snapshots")
            .addObject()
            .put("snapshot-id", id)
            .put("timestamp-ms", file.modifiedMillis())
            .put("manifest-list", location);
    node.putObject("summary")
        .put("operation", added.size() == changes.size() ? "append" : "overwrite");
    schemaId.ifPresent(kept -> node.put("schema-id", kept));
    if (parent != -1) {
      node.put("parent-snapshot-id", parent);
    }
    if (ancestor.formatVersion() > 1) {
      node.put("sequence-number", sequence);
    }
    if (header.containsKey("first-row-id")) {
      node.put("first-row-id", NumberUtils.toLong(header.get("first-row-id")))
          .put("added-rows", FileEntry.rows(added));
    }
    String tag = OwnTags.name("recover", Long.toString(id));
    json.withObjectProperty("refs")
        .putObject(tag)
        .put("snapshot-id", id)
        .put("type", "tag")
        .put("max-ref-age-ms", OwnTags.until(snapshot, untilMillis).maxRefAgeMs());
    known.put(id, snapshot);
    List<FileEntry> removed =
        changes.stream().filter(each -> each.isData() && each.status() == Status.DELETED).toList();
    cures.add(lostCommit(snapshot, added, FileEntry.rows(removed), tag));
  }

  /** A column that a lost commit added keeps its id, or a new column would show its values. */
  private Optional<Integer> keepSchema(ManifestFile manifest) {
    return Optional.ofNullable(ListRows.header(table.storage(), manifest.path()).get("schema"))
        .flatMap(text -> Json.readIfValid(text, ObjectNode.class))
        .filter(
            schema ->
                highestColumnId(schema)
                    > requireNonNull(ancestor.details().definition().get("last-column-id"))
                        .asLong())
        .map(
            schema -> {
              raise("last-column-id", highestColumnId(schema));
              if (!(json.get("schemas") instanceof ArrayNode schemas)) {
                return null;
              }
              int unused =
                  schemas
                          .valueStream()
                          .mapToInt(each -> each.path("schema-id").asInt())
                          .max()
                          .orElse(0)
                      + 1;
              schemas.add(schema.put("schema-id", unused));
              return unused;
            });
  }

  private static int highestColumnId(JsonNode schema) {
    return Stream.of("id", "element-id", "value-id")
        .flatMap(key -> schema.findValues(key).stream())
        .mapToInt(JsonNode::asInt)
        .max()
        .orElse(0);
  }

  /** Tells a later commit from one that the ancestor had already expired. */
  private boolean isLater(long parent, long sequence) {
    long last =
        ancestor
            .details()
            .definition()
            .getOrDefault("last-sequence-number", MissingNode.getInstance())
            .asLong();
    boolean onAHead =
        parent == -1
            ? ancestor.current().isEmpty()
            : ancestor.refs().values().stream().anyMatch(ref -> ref.snapshot() == parent)
                || (known.containsKey(parent) && !ancestor.snapshots().containsKey(parent));
    return onAHead && (ancestor.formatVersion() == 1 || sequence > last);
  }

  private Cure lostCommit(
      SnapshotEntry snapshot, List<FileEntry> added, long removedRows, String tag) {
    Cure cure =
        Cure.loss(
            Cure.Kind.DROP_COMMIT,
            snapshot.manifestList(),
            "Snapshot %d of %s, which added %s and removed %s, was a lost commit or a failed one. Once it is tagged, query the tag, and if it belongs in the table, roll back with --to %s."
                .formatted(
                    snapshot.id(),
                    Instant.ofEpochMilli(snapshot.timestamp()),
                    Units.count(FileEntry.rows(added), "row"),
                    Units.count(removedRows),
                    tag));
    String partitions =
        added.stream()
            .flatMap(
                each -> Stream.ofNullable(each.describe(cure, manifests.outline()).partition()))
            .distinct()
            .sorted()
            .collect(Collectors.joining(", "));
    return cure.in(snapshot.id())
        .withRows(FileEntry.rows(added))
        .withPartition(partitions.isEmpty() ? null : partitions);
  }

  private void raise(String counter, long least) {
    if (json.has(counter) && json.get(counter).asLong() < least) {
      json.put(counter, least);
    }
  }
}
