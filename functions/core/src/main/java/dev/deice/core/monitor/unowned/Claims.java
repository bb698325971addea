package dev.deice.core.monitor.unowned;

import dev.deice.core.storage.Locations;
import dev.deice.core.storage.Storage;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** The folders of one location that are in use. In doubt, it claims more. Thread-safe. */
final class Claims {
  /** After each this many scattered folders, an owner claims from one level higher. */
  static final int FOLDERS_PER_LEVEL = 1000;

  // An access point does not say which bucket it leads to.
  private static final Pattern ACCESS_POINT =
      Pattern.compile("arn:.*|.*(-s3alias|--ol-s3|\\.mrap)");

  private final Storage storage;
  private final String location;
  private final String bucket;
  private final Map<String, String> owned = new ConcurrentHashMap<>();
  private final Set<String> partlyOwned = ConcurrentHashMap.newKeySet();
  private final Map<String, Integer> scattered = new ConcurrentHashMap<>();

  /** The location is resolved and normalized. */
  Claims(Storage storage, String location) {
    this.storage = storage;
    this.location = location;
    this.bucket = Locations.bucket(location);
  }

  /** Claims a folder with all below it. Returns whether that concerns the location. */
  boolean folder(String owner, String spelt) {
    boolean concerns = false;
    for (String folder : spellings(spelt)) {
      concerns |= own(owner, folder);
    }
    return concerns;
  }

  /** Like {@link #folder}, for one of the many folders that a table may have. */
  boolean partition(String owner, String spelt) {
    boolean concerns = false;
    for (String folder : spellings(spelt)) {
      concerns |= claimScattered(owner, folder, true);
    }
    return concerns;
  }

  /** Claims the folder that holds a file, but not that folder's other folders. */
  boolean file(String owner, String spelt) {
    boolean concerns = false;
    for (String file : spellings(spelt)) {
      concerns |= claimScattered(owner, Locations.parent(file), false);
    }
    return concerns;
  }

  private boolean claimScattered(String owner, String folder, boolean whole) {
    if (isBelow(folder, location) && owner(folder).isPresent()) {
      return true;
    }
    String top = folder;
    // Partitions come and go, so one of them claims its siblings too.
    while (Locations.name(top).contains("=")) {
      top = Locations.parent(top);
    }
    int levels = scattered.getOrDefault(owner, 0) / FOLDERS_PER_LEVEL;
    for (; levels > 0 && isBelow(Locations.parent(top), location); levels--) {
      top = Locations.parent(top);
    }
    boolean isNew = isUnowned(top);
    boolean concerns = (whole || !top.equals(folder)) ? own(owner, top) : ownPartly(top);
    if (isNew) {
      scattered.merge(owner, 1, Integer::sum);
    }
    return concerns;
  }

  private boolean own(String owner, String folder) {
    if (isBelow(location, folder)) {
      owned.putIfAbsent(location, owner);
      return true;
    }
    if (isBelow(folder, location) && owner(folder).isEmpty()) {
      owned.put(folder, owner);
    }
    return ownPartly(Locations.parent(folder));
  }

  /** Keeps a resolved folder, and those above it, from being unowned as a whole. */
  boolean ownPartly(String folder) {
    for (String at = folder;
        isBelow(at, location) && !at.equals(location);
        at = Locations.parent(at)) {
      partlyOwned.add(at);
    }
    return isBelow(folder, location);
  }

  /** Who owns the whole of a folder in the location. */
  Optional<String> owner(String folder) {
    String at = folder;
    while (at.length() > location.length() && !owned.containsKey(at)) {
      at = Locations.parent(at);
    }
    return Optional.ofNullable(owned.get(at));
  }

  /** Returns the highest folder above a listed file in which nothing is claimed. */
  Optional<String> unownedFolder(String file) {
    if (owner(Locations.parent(Locations.normalized(file))).isPresent()) {
      return Optional.empty();
    }
    for (int slash = file.indexOf('/', location.length() + 1);
        slash >= 0;
        slash = file.indexOf('/', slash + 1)) {
      String folder = file.substring(0, slash);
      if (isUnowned(folder)) {
        return Optional.of(folder);
      }
    }
    return Optional.empty();
  }

  /** It must be so both as spelt and as normalized, since tools that delete do either. */
  boolean isUnowned(String folder) {
    return Stream.of(folder, Locations.normalized(folder))
        .allMatch(
            each ->
                isBelow(each, location)
                    && !each.equals(location)
                    && !partlyOwned.contains(each)
                    && owner(each).isEmpty());
  }

  /** Each way in which the location's listing may spell a reference. */
  private List<String> spellings(String spelt) {
    if (spelt.isBlank()) {
      return List.of();
    }
    Stream<String> forms;
    if (Locations.scheme(spelt).equals("file")) {
      forms = bucket.isEmpty() ? Stream.of(storage.resolve(spelt)) : Stream.empty();
    } else {
      String other = Locations.bucket(spelt);
      forms =
          mayBeThisBucket(other)
              ? Stream.of(bucket + spelt.substring(other.length()))
              : Stream.empty();
    }
    return forms
        .flatMap(
            form -> Stream.of(Locations.withoutTrailingSlash(form), Locations.normalized(form)))
        .distinct()
        .toList();
  }

  /** Under any scheme, as stores that imitate S3 also have their own. */
  private boolean mayBeThisBucket(String other) {
    String name = Locations.name(other);
    return !bucket.isEmpty()
        && (StringUtils.substringAfterLast("@" + name, "@").equalsIgnoreCase(Locations.name(bucket))
            || ACCESS_POINT.matcher(name).matches());
  }

  /** Whether the first is the second or lies in it, exactly as both are spelt. */
  private static boolean isBelow(String inner, String outer) {
    return inner.startsWith(outer)
        && (inner.length() == outer.length() || inner.charAt(outer.length()) == '/');
  }
}
