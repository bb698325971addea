package dev.deice.core.monitor.unowned;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deice.core.catalog.TableName;
import dev.deice.core.fixture.TestTable;
import dev.deice.core.fixture.WarehouseTestBase;
import dev.deice.core.monitor.unowned.UnownedReport.Folder;
import dev.deice.core.monitor.unowned.UnownedReport.Format;
import dev.deice.core.monitor.unowned.UnownedReport.IcebergTable;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.table.AuditTrail;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnownedFoldersTest extends WarehouseTestBase {
  private static final String BUCKET = "s3://bucket/";

  private UnownedReport find(String location) {
    return UnownedFolders.find(warehouse.services(), location);
  }

  private List<String> unowned() {
    UnownedReport report = find(BUCKET);
    assertThat(report.unread()).isEmpty();
    return report.unowned().stream()
        .map(each -> each.location().substring(BUCKET.length()))
        .toList();
  }

  private void put(String... keys) {
    Stream.of(keys).forEach(key -> warehouse.put(BUCKET + key, OLD));
  }

  private void drop(String name) {
    warehouse.catalog().dropTable(TableIdentifier.of("db", name), false);
  }

  @Test
  void aDroppedTableIsMeasuredAndNothingIsChanged() {
    table.append();
    TestTable dropped = warehouse.create("t2");
    dropped.append();
    String pointer = dropped.pointer();
    table.age(OLD);
    drop("t2");
    put("wh/loose.csv", "wh/empty/", "delta/_delta_log/0.json", "wh/t/unreferenced/x");
    warehouse.put(BUCKET + "exports/2026/a.csv", Duration.ofDays(6));
    List<StoredFile> before = warehouse.stored();

    UnownedReport report = find(" s3a://bucket ");

    assertThat(warehouse.stored()).isEqualTo(before);
    assertThat(report.unowned())
        .extracting(Folder::location)
        .containsExactly(BUCKET + "wh/t2/", BUCKET + "delta/", BUCKET + "exports/");
    assertThat(report.unowned()).extracting(Folder::recent).containsExactly(false, false, true);
    assertThat(report.unowned())
        .extracting(Folder::formats)
        .containsExactly(List.of(Format.ICEBERG), List.of(Format.DELTA), List.of());
    long bytes = bytes(before, BUCKET + "wh/t2/");
    Folder first = report.unowned().get(0);
    assertThat(first.size().bytes()).isEqualTo(bytes);
    assertThat(first.size().files()).isEqualTo(5);
    assertThat(first.size().share()).isEqualTo((double) bytes / (bytes(before, BUCKET) - 1));
    assertThat(first.icebergTables()).containsExactly(new IcebergTable(pointer, null));
    assertThat(report.total().bytes()).isEqualTo(bytes + 2);
    assertThat(report.tablesPresent()).isOne();
  }

  private static long bytes(List<StoredFile> files, String prefix) {
    return files.stream()
        .filter(file -> file.location().startsWith(prefix))
        .mapToLong(StoredFile::bytes)
        .sum();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "write.data.path",
        "write.metadata.path",
        "write.object-storage.path",
        "write.folder-storage.path",
        "flink.manifests.location"
      })
  void aPathInThePropertiesIsOwnedBeforeAnyCommitUsesIt(String key) {
    warehouse.createAt("far", "s3://other/far", key, "s3n://bucket/paths//far/");
    put("paths/far/0101/uncommitted", "paths/far2/x");

    assertThat(unowned()).containsExactly("paths/far2/");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "s3://bucket/raw/a/f",
        "s3a://bucket//raw/./a/f",
        "s3://bucket/wh/t/../../raw/a/f",
        "oss://bucket/raw/a/f",
        "s3://key:secret@bucket/raw/a/f",
        "s3://point-abc-s3alias/raw/a/f"
      })
  void aFileAddedInPlaceKeepsItsFolderWhileAnySnapshotHasIt(String spelling) {
    table.append(TestTable.spelt(table.write(BUCKET + "raw/a/f"), spelling));
    table.replace();
    put("raw/b/x");

    assertThat(unowned()).containsExactly("raw/b/");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/raw/a/f", "raw/a/f", "./a/f", "file://raw/a/f"})
  void aFileWhosePathDependsOnItsWriterCouldBeAnywhere(String spelling) {
    table.append(TestTable.spelt(table.write(BUCKET + "raw/a/f"), spelling));

    UnownedReport report = find(BUCKET);

    assertThat(report.unowned()).isEmpty();
    assertThat(report.unread()).singleElement().asString().contains("db.t", spelling);
  }

  @Test
  void theSamePathInAnotherBucketOwnsNothing() {
    warehouse.createAt("far", "s3://other/far").append();
    put("far/x");

    assertThat(unowned()).containsExactly("far/");
  }

  @Test
  void stagedFilesStatisticsAndSiblingPartitionsAreOwned() {
    table
        .load()
        .newAppend()
        .appendFile(table.write(BUCKET + "hive/t/day=1/h=2/f"))
        .stageOnly()
        .commit();
    long snapshot = table.append().id();
    table.addStatistics(snapshot);
    table.edit(root -> root.withObject("/statistics/0").put("statistics-path", BUCKET + "stats/s"));
    put("hive/t/day=2/h=1/f", "hive/u/f", "stats/s");

    assertThat(unowned()).containsExactly("hive/u/");
  }

  @Test
  void aDroppedTableAroundALiveOneIsListedInParts() {
    warehouse.create("outer").append();
    warehouse.createAt("inner", BUCKET + "wh/outer/inner").append();
    drop("outer");

    assertThat(unowned()).containsExactly("wh/outer/metadata/", "wh/outer/data/");
  }

  @Test
  void aMovedTableOwnsItsFormerFolderUntilNothingThereIsUsed() {
    table.append();
    table.load().updateLocation().setLocation(BUCKET + "new").commit();
    table.set("write.metadata.previous-versions-max", "1");
    long current = table.replace().id();
    assertThat(unowned()).isEmpty();

    table.replace();
    table
        .load()
        .expireSnapshots()
        .expireSnapshotId(current)
        .expireOlderThan(Long.MAX_VALUE)
        .cleanExpiredFiles(false)
        .commit();

    assertThat(unowned()).containsExactly("wh/");
    assertThat(find(BUCKET).unowned().get(0).icebergTables())
        .extracting(IcebergTable::copyOf)
        .containsExactly(TableName.parse("db.t"));
  }

  @Test
  void whatIsCreatedRenamedOrAddedDuringTheListingIsOwned() {
    var imported = table.write(BUCKET + "raw/f");
    put("junk/x");
    warehouse.calls.before(
        "list",
        BUCKET,
        () -> {
          warehouse.create("new").append();
          table.append(imported);
          warehouse
              .catalog()
              .renameTable(TableIdentifier.of("db", "t"), TableIdentifier.of("db", "u"));
        });

    assertThat(unowned()).containsExactly("junk/");
  }

  @Test
  void aTableThatLosesFilesToItsOwnExpiryIsReadAgain() {
    TestTable.Commit first = table.append();
    put("junk/x");
    warehouse.calls.before(
        "read",
        first.list(),
        () -> {
          table.replace();
          table
              .load()
              .expireSnapshots()
              .expireSnapshotId(first.id())
              .cleanExpiredFiles(false)
              .commit();
          warehouse.remove(first.list());
        });

    assertThat(unowned()).containsExactly("junk/");
  }

  @ParameterizedTest
  @ValueSource(strings = {".metadata.json", "/snap-", "-m0.avro"})
  void whileATableCannotBeReadNoFolderIsCalledUnowned(String file) {
    table.append(table.write(BUCKET + "raw/f"));
    stray();
    warehouse.calls.fail("read", file, ErrorCode.PERMISSION_DENIED);

    UnownedReport report = find(BUCKET);

    assertThat(report.unowned()).isEmpty();
    assertThat(report.unverified()).extracting(Folder::location).containsExactly(BUCKET + "raw/");
    assertThat(report.unread()).extracting(UnownedReport.Unread::name).containsExactly("db.t");
  }

  @Test
  void aViewAndStateFoldersAreNeverListed() {
    String view = "{\"view-uuid\": \"u\", \"location\": \"s3://bucket/wh/v\"}";
    warehouse.put(BUCKET + "wh/v/metadata/00000-a.metadata.json", OLD, view.getBytes(UTF_8));
    put("ops/a/audit/db.t/run/1-" + UUID.randomUUID() + AuditTrail.APPLIED, "ops/a/checkpoints/x");
    put("ops/b/history/db.t/runs.json", "ops/junk/x");
    warehouse.put("s3://state/checkpoints/x", OLD);

    assertThat(find(BUCKET).total().files()).isOne();
    assertThat(unowned()).containsExactly("ops/junk/");
    assertThat(find("s3://state").owner()).isEqualTo("deice's state folder");
  }

  @Test
  void aLocationInsideATableHasNoUnownedFolder() {
    put("wh/t/data/day=1/orphan");

    UnownedReport report = find(BUCKET + "wh/t/data");

    assertThat(report.owner()).isEqualTo("db.t");
    assertThat(report.unowned()).isEmpty();
  }

  @Test
  void onDiskEveryLinkOnATablesPathAndItsTargetAreOwned() throws IOException {
    Path disk = folder.toRealPath();
    Files.createSymbolicLink(
        Files.createDirectory(disk.resolve("links")).resolve("t"),
        Files.createDirectories(disk.resolve("real/t")));
    Files.createSymbolicLink(disk.resolve("alias"), disk.resolve("links"));
    warehouse.createAt("local", "file://" + disk + "/alias/t").append();
    Stream.of("/links/notes", "/real/t2/x").forEach(file -> warehouse.put(disk + file, OLD));

    assertThat(find("file:" + disk).unowned())
        .extracting(Folder::location)
        .containsExactly(disk + "/real/t2/");
  }

  @Test
  void scatteredFilesClaimHigherFoldersInsteadOfMoreMemory() {
    var claims = new Claims(warehouse.storage, "s3://bucket");
    for (int batch = 0; batch < Claims.FOLDERS_PER_LEVEL; batch++) {
      claims.file("db.t", BUCKET + "raw/" + batch + "/f");
    }
    assertThat(claims.isUnowned(BUCKET + "raw/other")).isTrue();

    claims.file("db.t", BUCKET + "raw/last/f");

    assertThat(claims.owner(BUCKET + "raw/other")).contains("db.t");
    assertThat(claims.isUnowned(BUCKET + "junk")).isTrue();
  }

  @Test
  void aKeyWithDoubledSlashesNeverNamesAnOwnedFolder() {
    put("wh//t/x", "wh//gone/x", "wh/a/../t/x");

    assertThat(unowned()).containsExactly("wh//gone/");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {" ", "s3://", "s3:/bucket", "gs://bucket", "s3://bucket/w", "s3://bucket/*"})
  void whatIsNoFolderIsRefused(String location) {
    assertThatThrownBy(() -> find(location)).hasMessageContaining("Give ");
  }
}
