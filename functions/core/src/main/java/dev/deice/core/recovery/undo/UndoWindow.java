package dev.deice.core.recovery.undo;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deice.core.catalog.CommittingCatalog;
import dev.deice.core.catalog.TableCatalog;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.storage.Locations;
import dev.deice.core.storage.Storage;
import dev.deice.core.storage.Versioning;
import dev.deice.core.table.TableLayout;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Whether a run could be undone, and for how long. {@code plan} and {@code doctor} report it, and
 * so does a run that has deleted files.
 *
 * @param possible null if the bucket's settings cannot be read
 * @param versioned whether a bucket keeps, and bills, what a run deletes; null likewise
 * @param days until a lifecycle rule expires what a run deletes; null if no rule does
 * @param lifecycleRules the S3 rules that would bound the cost, for each folder that has none
 */
public record UndoWindow(
    @Nullable Boolean possible,
    @Nullable Boolean versioned,
    @Nullable Integer days,
    String message,
    List<JsonNode> lifecycleRules) {
  private static final int SUGGESTED_DAYS = 7;

  static UndoWindow of(Storage storage, TableLayout layout) {
    Map<String, Versioning> byRoot = new LinkedHashMap<>();
    try {
      layout.roots().forEach(root -> byRoot.put(root, storage.versioning(root + "/")));
    } catch (DeiceException e) {
      return new UndoWindow(
          null,
          null,
          null,
          "It is unknown whether a run can be undone. " + e.getMessage(),
          List.of());
    }
    List<JsonNode> rules =
        byRoot.entrySet().stream()
            .filter(
                root ->
                    root.getValue().expiryDays() == null
                        && !Locations.bucket(root.getKey()).isEmpty())
            .map(root -> rule(root.getKey()))
            .toList();
    Optional<String> plain =
        byRoot.entrySet().stream()
            .filter(root -> !root.getValue().enabled())
            .map(Map.Entry::getKey)
            .findFirst();
    List<Versioning> versioned = byRoot.values().stream().filter(Versioning::enabled).toList();
    Integer days = least(versioned, Versioning::expiryDays);
    if (plain.isPresent()) {
      String bucket = Locations.bucket(plain.get());
      return new UndoWindow(
          false,
          !versioned.isEmpty(),
          days,
          bucket.isEmpty()
              ? "A run cannot be undone: a file system keeps no deleted files."
              : "A run cannot be undone: versioning is not enabled on %s.".formatted(bucket),
          rules);
    }
    Integer archive = least(byRoot.values(), Versioning::archiveDays);
    String message =
        days == null
            ? "A run can be undone at any time: no lifecycle rule expires noncurrent versions, so deleting frees nothing."
            : "A run can be undone for %s. A lifecycle rule then expires what it deleted."
                .formatted(Units.count(days, "day"));
    if (archive != null && (days == null || archive < days)) {
      message +=
          " After %s, the files must first be retrieved from an archive class."
              .formatted(Units.count(archive, "day"));
    }
    return new UndoWindow(true, true, days, message, rules);
  }

  /** {@code vacuum} is whether Athena would expire and sweep. */
  public static UndoWindow of(
      Storage storage, TableCatalog catalog, TableLayout layout, boolean vacuum) {
    UndoWindow window = of(storage, layout);
    if (vacuum) {
      return new UndoWindow(
          false,
          window.versioned(),
          window.days(),
          "A run cannot be undone: Athena's VACUUM leaves no audit trail. The native engine does.",
          List.of());
    }
    return Boolean.TRUE.equals(window.possible()) && CommittingCatalog.replaysChanges(catalog)
        ? new UndoWindow(
            true,
            true,
            window.days(),
            window.message() + " With a REST catalog, undo brings back objects but no snapshots.",
            window.lifecycleRules())
        : window;
  }

  private static @Nullable Integer least(
      Collection<Versioning> all, Function<Versioning, @Nullable Integer> days) {
    return all.stream().map(days).filter(Objects::nonNull).min(Integer::compare).orElse(null);
  }

  private static JsonNode rule(String folder) {
    String prefix = (folder + "/").substring(Locations.bucket(folder).length() + 1);
    ObjectNode rule =
        Json.MAPPER
            .createObjectNode()
            .put("ID", StringUtils.left("undo-" + prefix, 255))
            .put("Status", "Enabled");
    rule.putObject("Filter").put("Prefix", prefix);
    rule.putObject("NoncurrentVersionExpiration").put("NoncurrentDays", SUGGESTED_DAYS);
    rule.putObject("Expiration").put("ExpiredObjectDeleteMarker", true);
    return rule;
  }
}
