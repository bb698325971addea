package dev.deice.cli.terminal;

import dev.deice.core.runtime.text.Units;
import dev.deice.core.storage.FileTotals;
import dev.deice.core.table.figures.DataFileFigures;
import dev.deice.core.table.figures.DeleteFigures;
import dev.deice.core.table.figures.GrowthForecast;
import dev.deice.core.table.figures.MetadataFigures;
import dev.deice.core.table.figures.PartitionFigures;
import dev.deice.core.table.figures.Reclaimable;
import dev.deice.core.table.figures.SnapshotFigures;
import dev.deice.core.table.figures.SortFigures;
import dev.deice.core.table.figures.StoragePrices;
import dev.deice.core.table.figures.TableHealth;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/** Formats a probe's health figures. */
final class HealthText {

  private final List<List<String>> rows = new ArrayList<>();

  private HealthText() {}

  static void write(TextBlock block, TableHealth health) {
    var text = new HealthText();
    text.history(health.snapshots());
    text.metadata(health.metadata());
    Optional.ofNullable(health.dataFiles()).ifPresent(text::dataFiles);
    Optional.ofNullable(health.deletes()).ifPresent(text::deletes);
    Optional.ofNullable(health.sortOrder()).ifPresent(text::sortOrder);
    Optional.ofNullable(health.reclaimable()).ifPresent(text::reclaimable);
    text.forecast(health.forecast());
    block.table("<<", text.rows);
    Optional.ofNullable(health.partitions())
        .filter(all -> all.count() > 1)
        .ifPresent(all -> partitions(block, all));
    Optional.ofNullable(health.reclaimable())
        .map(Reclaimable::refs)
        .ifPresent(
            refs ->
                RunText.table(
                    block,
                    "<<<<>>",
                    "Ref|Type|Committed|Lapses|Files it alone holds|Size",
                    refs.stream().map(HealthText::ref)));
  }

  private static List<String> ref(Reclaimable.Ref ref) {
    return List.of(
        ref.name(),
        ref.type(),
        StringUtils.substringBefore(ref.committed(), 'T'),
        ref.until() == null ? "never" : StringUtils.substringBefore(ref.until(), 'T'),
        Units.count(ref.alone().files()),
        Units.bytes(ref.alone().bytes()));
  }

  private void history(SnapshotFigures snapshots) {
    Long committed = snapshots.secondsSinceCommit();
    Long maintained = snapshots.secondsSinceMaintenance();
    row("Last commit", "%s", committed == null ? "none" : ago(committed));
    row("Last maintenance", "%s", maintained == null ? "none on record" : ago(maintained));
    row(
        "Due to expire",
        "%s, %,d of them overdue",
        Units.count(snapshots.expirable(), "snapshot"),
        snapshots.overdue());
  }

  private void metadata(MetadataFigures metadata) {
    Optional.ofNullable(metadata.superseded())
        .ifPresent(files -> row("Superseded metadata", "%s", totals(files)));
    Optional.ofNullable(metadata.manifests())
        .ifPresent(files -> row("Live manifests", "%s", totals(files)));
  }

  private void dataFiles(DataFileFigures files) {
    row(
        "Live data",
        "%s, %s",
        totals(new FileTotals(files.files(), files.bytes())),
        Units.count(files.records(), "row"));
    if (files.smallFiles() > 0) {
      row(
          "Small files",
          "%,d beside a target of %s; merging would save %,d",
          files.smallFiles(),
          Units.bytes(files.targetBytes()),
          files.excessFiles());
    }
  }

  private void deletes(DeleteFigures deletes) {
    if (deletes.files() > 0) {
      row(
          "Delete files",
          "%,d position, %,d equality, %,d vector; %,d dangling",
          deletes.position().files(),
          deletes.equality().files(),
          deletes.vectors().files(),
          deletes.dangling().files());
      Optional.ofNullable(deletes.deletedShare())
          .ifPresent(share -> row("Deleted rows", "about %.1f%%", share * 100));
    }
  }

  private void sortOrder(SortFigures sort) {
    Double mean = sort.meanDepth();
    if (mean != null) {
      String worst = String.valueOf(sort.maxDepth());
      row("Sort overlap", "%.1f deep on %s, %s at worst; 1 is sorted", mean, sort.key(), worst);
    }
  }

  private void reclaimable(Reclaimable found) {
    row(
        "Reclaimable",
        "%s, %s a month",
        totals(found.total()),
        StoragePrices.text(found.dollarsPerMonth()));
    Optional.ofNullable(found.orphans()).ifPresent(files -> row("Orphans", "%s", totals(files)));
  }

  private void forecast(GrowthForecast forecast) {
    if (forecast.settled() && forecast.commitsPerHour() > 0) {
      for (GrowthForecast.Point point : List.of(forecast.in30Days(), forecast.in90Days())) {
        row(
            point.day() + " days unmaintained",
            "%s more metadata, %s a month",
            Units.bytes(point.addedBytes()),
            StoragePrices.text(point.addedDollarsPerMonth()));
      }
      row(
          "Maintained daily",
          "%s of metadata files in all",
          Units.bytes(forecast.maintained().storedBytes()));
    }
  }

  private static void partitions(TextBlock block, PartitionFigures all) {
    String titles =
        "Worst of " + Units.count(all.count(), "partition") + "|Files|Small|Size|Delete files";
    RunText.table(block, "<>>>>", titles, all.worst().stream().map(HealthText::partition));
  }

  private static List<String> partition(PartitionFigures.Partition each) {
    return List.of(
        each.name().isEmpty() ? "(unpartitioned)" : each.name(),
        Units.count(each.files()),
        Units.count(each.smallFiles()),
        Units.bytes(each.bytes()),
        Units.count(each.deleteFiles()));
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private void row(String name, String format, Object... values) {
    rows.add(List.of(name, String.format(Locale.ROOT, format, values)));
  }

  private static String totals(FileTotals files) {
    return Units.bytes(files.bytes()) + " in " + Units.count(files.files(), "file");
  }

  static String ago(long seconds) {
    Duration time = Duration.ofSeconds(seconds);
    if (time.toHours() >= 48) {
      return time.toDays() + " days ago";
    }
    return (time.toMinutes() >= 120
            ? time.toHours() + " hours"
            : Units.count(time.toMinutes(), "minute"))
        + " ago";
  }
}
