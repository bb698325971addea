package dev.deice.core.recovery.recover;

import static java.util.Objects.requireNonNull;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.table.Erasures;
import dev.deice.core.table.RefEntry;
import dev.deice.core.table.SnapshotEntry;
import dev.deice.core.table.TableVersion;
import dev.deice.core.table.contents.ColumnBounds;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Chooses the cures for one branch or tag, gentlest first. */
record HeadPlanner(TableVersion version, Evidence evidence, boolean deep) {
  private static final Set<Cure.Kind> UNHIDING =
      Set.of(
          Cure.Kind.REBUILD_LIST,
          Cure.Kind.REBUILD_MANIFEST,
          Cure.Kind.DROP_COMMIT,
          Cure.Kind.DROP_MANIFEST,
          Cure.Kind.DROP_DELETE_FILE);

  /** Fails with FILE_CORRUPT if there is nothing to build on. */
  HeadRepair plan(String name, RefEntry ref) {
    SnapshotEntry tip = requireNonNull(version.snapshots().get(ref.snapshot()));
    List<SnapshotEntry> line = version.ancestry(tip.id());
    ListRebuild lists = evidence.lists();
    List<Cure> dropped = new ArrayList<>();
    for (SnapshotEntry snapshot : line) {
      var head = new HeadRepair(name, snapshot);
      dropped.forEach(head::note);
      if (evidence.survey().manifests(snapshot.id()).isPresent()) {
        List<ManifestFile> proven = lists.proven().get(snapshot.id());
        include(
            head,
            proven == null ? evidence.manifests().inList(snapshot) : proven,
            ref.isBranch() && proven == null);
        return mend(head, ref);
      }
      Optional<ListRebuild.Guess> guess = lists.guess(snapshot);
      if (guess.isPresent()) {
        include(head, guess.get().listed(), false);
        head.note(guessed(head, guess.get()));
        return mend(head, ref);
      }
      dropped.add(lostCommit(snapshot));
    }
    throw new DeiceException(
        ErrorCode.FILE_CORRUPT,
        "%s No earlier snapshot and no stored manifest shows what it held."
            .formatted(listDamage(tip)));
  }

  private String listDamage(SnapshotEntry snapshot) {
    return evidence.survey().lost(snapshot.manifestList()).orElseThrow();
  }

  private Cure lostCommit(SnapshotEntry snapshot) {
    return Cure.loss(
            Cure.Kind.DROP_COMMIT,
            snapshot.manifestList(),
            "%s It cannot be rebuilt, so commit %d is lost: the rows that it added go, and any that it removed come back."
                .formatted(listDamage(snapshot), snapshot.id()))
        .in(snapshot.id())
        .withRows(evidence.manifests().addedRows(snapshot));
  }

  private Cure guessed(HeadRepair head, ListRebuild.Guess guess) {
    SnapshotEntry snapshot = head.parent();
    long found = FileEntry.rows(head.live().stream().filter(FileEntry::isData).toList());
    String total = evidence.manifests().summary(snapshot).get(SnapshotSummary.TOTAL_RECORDS_PROP);
    long recorded = NumberUtils.toLong(total, -1);
    return Cure.loss(
            Cure.Kind.REBUILD_LIST,
            snapshot.manifestList(),
            "%s It is rebuilt without proof: %s. It then has %s, and the summary of commit %d has %s. Rows that the commit added may be lost, and rows that it removed may come back."
                .formatted(
                    listDamage(snapshot),
                    guess.doubt(),
                    Units.count(found, "row"),
                    snapshot.id(),
                    recorded < 0 ? "no total" : Units.count(recorded)))
        .in(snapshot.id())
        .withRows(recorded < 0 ? null : Math.max(0, recorded - found));
  }

  private void include(HeadRepair head, List<ManifestFile> listed, boolean checkRecords) {
    Survey survey = evidence.survey();
    List<ManifestFile> whole =
        listed.stream().filter(each -> survey.lost(each.path()).isEmpty()).toList();
    List<Manifests.Read> read = evidence.manifests().read(whole);
    for (int index = 0; index < read.size(); index++) {
      head.include(read.get(index));
      if (checkRecords) {
        records().checkList(head, whole.get(index), read.get(index).counted());
      }
    }
    List<ManifestFile> lost = ListRows.without(listed, whole);
    for (ManifestFile manifest : lost) {
      head.include(FileEntry.without(evidence.rebuild().find(manifest).entries(), head.live()));
    }
    lost.forEach(manifest -> noteLost(head, manifest));
    if (checkRecords && lost.isEmpty()) {
      records().checkSummary(head);
    }
  }

  private void noteLost(HeadRepair head, ManifestFile lost) {
    ManifestRebuild.Found found = evidence.rebuild().find(lost);
    String damage = evidence.survey().lost(lost.path()).orElseThrow();
    long lackingFiles = ManifestRebuild.files(lost) - found.entries().size();
    long lackingRows = Math.max(0, ManifestRebuild.rows(lost) - FileEntry.rows(found.entries()));
    // The list's counts alone do not show that a manifest held only removals.
    boolean proved =
        found.doubt() == null
            || (ManifestRebuild.files(lost) == 0
                && found.entries().isEmpty()
                && evidence.lists().totalsAgree(head.parent(), head.live()));
    if (proved || !found.entries().isEmpty()) {
      String message =
          "%s It is rebuilt with %s. %s"
              .formatted(
                  damage,
                  Units.count(found.entries().size(), "file"),
                  proved ? "Other manifests prove which." : found.doubt());
      head.note(
          Cure.of(Cure.Kind.REBUILD_MANIFEST, lost.path(), message.strip())
              .withLoss(!proved)
              .in(lost.snapshotId()));
    }
    if (!proved && (lackingFiles > 0 || found.entries().isEmpty())) {
      boolean deletes = lost.content() == ManifestContent.DELETES;
      String effect =
          lackingFiles <= 0
              ? "Nothing shows what it held, so rows may be lost or come back."
              : (deletes
                      ? "The entries of %s are lost, so the rows that their %s hid come back."
                      : "The entries of %s are lost, with %s. Those files may still be in storage.")
                  .formatted(
                      Units.count(lackingFiles, deletes ? "delete file" : "data file"),
                      Units.count(lackingRows, deletes ? "delete" : "row"));
      head.note(
          Cure.loss(Cure.Kind.DROP_MANIFEST, lost.path(), damage + " " + effect)
              .in(lost.snapshotId())
              .withPartition(partitions(lost))
              .withRows(lackingFiles <= 0 || deletes ? null : lackingRows));
    }
  }

  /** The range of each partition field, as the list records it. */
  private @Nullable String partitions(ManifestFile lost) {
    PartitionSpec spec = evidence.manifests().outline().spec(lost.partitionSpecId());
    if (spec == null || lost.partitions() == null) {
      return null;
    }
    List<String> ranges = new ArrayList<>();
    for (int index = 0; index < Math.min(spec.fields().size(), lost.partitions().size()); index++) {
      PartitionField field = spec.fields().get(index);
      Type type = spec.partitionType().fields().get(index).type();
      @SuppressWarnings("unchecked")
      var transform = (Transform<Object, Object>) field.transform();
      String range =
          Stream.of(
                  lost.partitions().get(index).lowerBound(),
                  lost.partitions().get(index).upperBound())
              .flatMap(bound -> ColumnBounds.decode(type, bound).stream())
              .map(value -> transform.toHumanString(type, value))
              .distinct()
              .collect(Collectors.joining(".."));
      ranges.add(field.name() + "=" + (range.isEmpty() ? "null" : range));
    }
    return ranges.isEmpty() ? null : String.join("/", ranges);
  }

  private HeadRepair mend(HeadRepair head, RefEntry ref) {
    // A tag records the past, so it moves only if it is damaged.
    if (ref.isBranch()) {
      Duplicates.drop(head, evidence.manifests().outline());
    }
    var reversal =
        new RewriteReversal(version, evidence.lists(), evidence.manifests(), evidence.files());
    Set<String> tried = new HashSet<>();
    for (FileEntry entry : lost(head)) {
      String group =
          entry.addedBy() + " " + (entry.isData() ? entry.file().partition() : entry.key());
      if (head.live().contains(entry) && tried.add(group)) {
        reversal.revert(head, entry);
      }
    }
    dropLost(head, reversal);
    checkErasures(head);
    if (ref.isBranch()) {
      if (!head.returned().isEmpty()) {
        Duplicates.drop(head, evidence.manifests().outline());
      }
      if (deep) {
        evidence.rows().read(head.live());
      }
      records().correctEntries(head);
    }
    return head;
  }

  /** What is lost may be all that hid the rows which an erasure had to leave in a file. */
  private void checkErasures(HeadRepair head) {
    Erasures erasures = evidence.erasures();
    if (erasures.rowsHeldUntil().isEmpty()
        || head.cures().stream().noneMatch(each -> each.loss() && UNHIDING.contains(each.kind()))) {
      return;
    }
    for (FileEntry entry : head.live()) {
      String file = entry.file().location();
      if (entry.isData()
          && evidence.listing().find(file).filter(erasures::leftRowsIn).isPresent()) {
        throw new DeiceException(
            ErrorCode.FILE_CORRUPT,
            "That could bring back the erased rows that are left in %s. To give up that file, delete it."
                .formatted(file));
      }
    }
  }

  private List<FileEntry> lost(HeadRepair head) {
    return head.live().stream()
        .filter(entry -> evidence.files().of(entry.file()).isLost())
        .sorted(Comparator.comparing(FileEntry::key))
        .toList();
  }

  private void dropLost(HeadRepair head, RewriteReversal reversal) {
    TableMetadata table = evidence.manifests().outline();
    Set<String> gone = new HashSet<>();
    for (FileEntry entry : lost(head)) {
      DataFileSurvey.State state = evidence.files().of(entry.file());
      String location = entry.file().location();
      long rows = entry.file().recordCount();
      if (state.verdict() == DataFileSurvey.Verdict.SHORTENED) {
        head.correct(entry, new Correction(state.bytes(), state.rows(), null));
        rows -= state.rows();
      } else if (entry.isVector()
          && VectorCopy.read(evidence.storage(), entry, state).isPresent()) {
        head.copyVector(entry);
        String message = state.damage() + " A deletion vector in it is whole, and is copied.";
        head.note(entry.describe(Cure.of(Cure.Kind.COPY_VECTOR, location, message), table));
        continue;
      } else {
        head.remove(entry);
        gone.add(location);
        rows = entry.isData() ? rows : Math.max(0, rows - reversal.putBackSuperseded(head, entry));
      }
      String damage = evidence.restores().explain(location, state.damage());
      Cure cure =
          entry.isData()
              ? Cure.loss(
                  Cure.Kind.DROP_DATA_FILE,
                  location,
                  "%s %s loses %s.%s"
                      .formatted(
                          damage,
                          head.ref().equals(RefEntry.MAIN) ? "The table" : "The ref " + head.ref(),
                          Units.count(rows, "row"),
                          olderCopy(entry)))
              : Cure.loss(
                  Cure.Kind.DROP_DELETE_FILE,
                  location,
                  "%s The rows that %s hid come back."
                      .formatted(damage, Units.count(rows, "delete")));
      head.note(entry.describe(cure, table).withRows(rows));
    }
    // The format requires a data file's deletion vector to go with it.
    head.live().stream()
        .filter(each -> each.isVector() && each.target().filter(gone::contains).isPresent())
        .toList()
        .forEach(head::remove);
  }

  /** A compaction that cannot be reversed exactly still has its inputs in the snapshot before. */
  private String olderCopy(FileEntry lost) {
    return Optional.ofNullable(version.snapshots().get(lost.addedBy()))
        .filter(SnapshotEntry::rewritesOnly)
        .map(SnapshotEntry::parent)
        .map(version.snapshots()::get)
        .filter(before -> evidence.survey().damage(before).isEmpty())
        .map(
            before ->
                " A compaction wrote it, and snapshot %d still has its rows: copy them from there, or roll back to it, which abandons the later commits."
                    .formatted(before.id()))
        .orElse("");
  }

  private WrongRecords records() {
    return new WrongRecords(evidence.manifests(), evidence.files(), evidence.rows());
  }
}
