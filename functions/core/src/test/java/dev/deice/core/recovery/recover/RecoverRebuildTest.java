package dev.deice.core.recovery.recover;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deice.core.fixture.AvroFileEditor;
import dev.deice.core.fixture.RowTable;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.recovery.recover.Cure.Kind;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecoverRebuildTest extends RecoverTestBase {
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void rebuildsEveryListOfAHistory(int format) {
    create(format, "commit.manifest.min-count-to-merge", "2");
    DataFile first = append("a", 1, 2);
    append("b", 3);
    people
        .load()
        .newAppend()
        .appendFile(people.write(RowTable.in("c", 4), FileFormat.PARQUET))
        .commit();
    if (format > 1) {
      people.deleteAt(first, 0);
    }
    people.load().newDelete().deleteFromRowFilter(Expressions.equal("city", "b")).commit();
    append("b", 5);
    String pointer = raw().pointer();
    List<String> rows = people.rows();
    Map<Long, List<Integer>> history = raw().rows();
    people.load().snapshots().forEach(each -> warehouse.remove(each.manifestListLocation()));

    assertThat(kinds(mend())).containsExactly(Kind.REBUILD_LIST);

    assertThat(raw().pointer()).isEqualTo(pointer);
    assertThat(people.rows()).isEqualTo(rows);
    assertThat(raw().rows()).isEqualTo(history);
  }

  @Test
  void storesTheRebuiltListBesideOneThatIsCut() {
    create(3);
    append("a", 1);
    append("b", 2);
    List<String> rows = people.rows();
    Snapshot head = head();
    String pointer = raw().pointer();
    new AvroFileEditor(warehouse, head.manifestListLocation()).cut(1);

    assertThat(kinds(mend())).containsExactly(Kind.REBUILD_LIST);

    assertThat(head().snapshotId()).isEqualTo(head.snapshotId());
    assertThat(people.rows()).isEqualTo(rows);
    assertThat(raw().metadata().previousFiles())
        .last()
        .extracting(entry -> entry.file())
        .isEqualTo(pointer);
  }

  @Test
  void rebuildsATagsListFromItsChild() {
    create(2);
    append("a", 1);
    Snapshot oldest = head();
    append("b", 2);
    Snapshot tagged = head();
    append("c", 3);
    people.load().manageSnapshots().createTag("audit", tagged.snapshotId()).commit();
    people.load().expireSnapshots().expireSnapshotId(oldest.snapshotId()).commit();
    warehouse.remove(tagged.manifestListLocation());

    assertThat(kinds(mend())).containsExactly(Kind.REBUILD_LIST);
    assertThat(ids("audit")).containsExactly(1, 2);
  }

  @Test
  void leavesOutTheManifestOfAnEarlierAttempt() {
    create(2);
    append("a", 1);
    append("b", 2);
    warehouse.storage.write(newManifest().replace("-m0", "-m7"), warehouse.read(newManifest()));
    warehouse.remove(head().manifestListLocation());

    assertThat(kinds(mend())).containsExactly(Kind.REBUILD_LIST);
    assertThat(people.ids()).containsExactly(1, 2);
  }

  @Test
  void needsTheFlagForAListWhoseTotalsDisagree() {
    create(2);
    append("a", 1);
    append("b", 2);
    warehouse.remove(head().manifestListLocation());
    raw().edit(root -> ((ObjectNode) root.at("/snapshots/1/summary")).put("total-records", "9"));

    assertThat(only(Kind.REBUILD_LIST, mendWithLoss()).loss()).isTrue();
    assertThat(people.ids()).containsExactly(1, 2);
  }

  @Test
  void doesNotTakeTheParentForACommitWithTheSameTotals() {
    create(2, "write.parquet.compression-codec", "uncompressed");
    DataFile old = append("a", 1);
    DataFile next = people.write(RowTable.in("a", 2), FileFormat.PARQUET);
    assertThat(next.fileSizeInBytes()).isEqualTo(old.fileSizeInBytes());
    people.load().newOverwrite().deleteFile(old).addFile(next).commit();
    head().allManifests(people.load().io()).forEach(each -> warehouse.remove(each.path()));
    warehouse.remove(head().manifestListLocation());

    assertThat(only(Kind.REBUILD_LIST, mendWithLoss()).message()).contains("may be lost");
  }

  @Test
  void rebuildsTheOnlyListOfASweptTableFromItsManifests() {
    create(2);
    append("a", 1);
    append("b", 2);
    raw().age(OLD);
    raw().run("steps", "expire,sweep").ok();
    assertThat(raw().snapshots()).hasSize(1);
    warehouse.remove(head().manifestListLocation());

    assertThat(kinds(mendWithLoss())).containsExactly(Kind.REBUILD_LIST, Kind.EXPIRE);
    assertThat(people.ids()).containsExactly(1, 2);
  }

  @Test
  void neverEmptiesABranchThatNothingDescribes() {
    create(2);
    append("a", 1);
    append("b", 2);
    raw().age(OLD);
    raw().run("steps", "expire,sweep").ok();
    warehouse.remove(newManifest());
    warehouse.remove(head().manifestListLocation());

    assertThat(refused(true, ErrorCode.TABLE_DAMAGED).error().message())
        .contains("main cannot be mended");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void rebuildsAManifestFromOlderOnes(int format) {
    create(format);
    append("a", 1, 2);
    DataFile removed = append("b", 3);
    append("c", 4, 5, 6);
    people.load().rewriteManifests().clusterBy(file -> 0).commit();
    people.load().newDelete().deleteFile(removed).commit();
    List<String> rows = people.rows();
    warehouse.remove(newManifest());

    assertThat(kinds(mend())).containsExactly(Kind.REBUILD_MANIFEST, Kind.EXPIRE);
    assertThat(people.rows()).isEqualTo(rows);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void rebuildsATagsManifestFromNewerOnes(int format) {
    create(format);
    DataFile removed = people.write(RowTable.in("a", 1), FileFormat.PARQUET);
    DataFile kept = people.write(RowTable.in("b", 2, 3), FileFormat.PARQUET);
    people.load().newFastAppend().appendFile(removed).appendFile(kept).commit();
    String manifest = newManifest();
    List<String> rows = people.rows();
    people.load().manageSnapshots().createTag("audit", head().snapshotId()).commit();
    people.load().newDelete().deleteFile(removed).commit();
    long main = head().snapshotId();
    warehouse.remove(manifest);

    assertThat(only(Kind.REBUILD_MANIFEST, mend()).ref()).isEqualTo("audit");

    assertThat(head().snapshotId()).isEqualTo(main);
    assertThat(people.load().refs().get("audit").isTag()).isTrue();
    people
        .load()
        .manageSnapshots()
        .setCurrentSnapshot(people.load().snapshot("audit").snapshotId())
        .commit();
    assertThat(people.rows()).isEqualTo(rows);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void findsTheFilesOfALostManifestInStorage(int format) {
    create(format);
    append("a", 1);
    DataFile orphaned = append("b", 2, 3, 4);
    String manifest = newManifest();
    people.deleteAt(orphaned, 1);
    people.write(RowTable.in("b", 8, 9), FileFormat.PARQUET);
    List<String> rows = people.rows();
    warehouse.remove(manifest);

    assertThat(only(Kind.REBUILD_MANIFEST, mendWithLoss()).message()).contains("no proof");
    assertThat(people.rows()).isEqualTo(rows);
  }

  @Test
  void keepsTheFilesOfADroppedManifestFromTheNextRun() {
    create(2);
    append("a", 1);
    people.write(RowTable.in("b", 8, 9), FileFormat.PARQUET);
    DataFile orphaned = append("b", 2, 3);
    warehouse.remove(newManifest());
    // Two files now fit the manifest equally well.
    warehouse.files().forEach(file -> warehouse.setModified(file, head().timestampMillis()));
    raw().age(OLD);

    Cure cure = only(Kind.DROP_MANIFEST, mendWithLoss());

    assertThat(List.of(cure.rows(), cure.partition())).containsExactly(2L, "city=b");
    assertThat(people.ids()).containsExactly(1);
    raw().run("steps", "expire,sweep").ok();
    assertThat(warehouse.files()).contains(orphaned.location());
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void goesBackToTheInputsOfACompactionWhoseOutputIsLost(int format) {
    create(format);
    DataFile first = append("a", 1, 2);
    append("a", 3, 4);
    append("b", 5);
    append("b", 6);
    if (format > 1) {
      people.deleteAt(first, 0);
    }
    people.compact();
    Map<Boolean, List<DataFile>> outputs =
        people.dataFiles().stream()
            .collect(Collectors.partitioningBy(file -> file.recordCount() > 2));
    DataFile lost = outputs.get(true).get(0);
    if (format > 1) {
      people.add(people.equalityDelete(lost, 3));
    }
    append("a", 7);
    List<String> rows = people.rows();
    warehouse.remove(lost.location());

    assertThat(kinds(mend())).containsExactly(Kind.REVERT_REWRITE, Kind.EXPIRE);

    assertThat(people.rows()).isEqualTo(rows);
    assertThat(RowTable.locations(people.dataFiles()))
        .contains(outputs.get(false).get(0).location());
    people.load().expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    assertThat(people.rows()).isEqualTo(rows);
  }

  @Test
  void goesBackToInputsThatExpiredButAreStillStored() {
    create(2);
    append("a", 1, 2);
    append("a", 3);
    people.compact();
    people
        .load()
        .expireSnapshots()
        .expireOlderThan(Long.MAX_VALUE)
        .cleanupLevel(ExpireSnapshots.CleanupLevel.NONE)
        .commit();
    assertThat(raw().snapshots()).hasSize(1);
    warehouse.remove(people.dataFiles().get(0).location());

    assertThat(kinds(mend())).containsExactly(Kind.REVERT_REWRITE, Kind.EXPIRE);
    assertThat(people.ids()).containsExactly(1, 2, 3);
  }

  @Test
  void namesTheRollbackWhenRowsWereDeletedFromALostOutput() {
    create(2);
    append("a", 1, 2);
    append("a", 3);
    long before = head().snapshotId();
    people.compact();
    DataFile output = people.dataFiles().get(0);
    people.deleteAt(output, 0);
    warehouse.remove(output.location());

    assertThat(only(Kind.DROP_DATA_FILE, mendWithLoss()).message())
        .contains("snapshot " + before + " still has its rows");
    assertThat(ids("deice-recover-" + before)).containsExactly(1, 2, 3);
  }

  @Test
  void goesBackToTheInputsOfALostMergedDeleteFile() {
    create(2);
    DataFile data = append("a", 1, 2, 3);
    DeleteFile input = people.deleteAt(data, 0);
    DeleteFile merged = people.positionDelete(0, data);
    people.load().newRewrite().deleteFile(input).addFile(merged, head().sequenceNumber()).commit();
    warehouse.remove(merged.location());

    assertThat(kinds(mend())).containsExactly(Kind.REVERT_REWRITE, Kind.EXPIRE);
    assertThat(people.ids()).containsExactly(2, 3);
  }

  @Test
  void copiesADeletionVectorOutOfAFileThatIsCutAfterIt() {
    create(3);
    cut(people.deleteAt(append("a", 1, 2, 3), 0, 2).location(), 20);

    assertThat(kinds(mend())).containsExactly(Kind.COPY_VECTOR, Kind.EXPIRE);
    assertThat(people.ids()).containsExactly(2);
  }
}
