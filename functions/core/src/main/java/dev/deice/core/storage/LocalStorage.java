package dev.deice.core.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Storage on a local disk. Listings contain only real paths, and neither follow nor show symbolic
 * links. References resolve through links, so links and their live targets are never deleted.
 */
public final class LocalStorage implements Storage {
  private static final Pattern SCHEME =
      Pattern.compile("^file:(//localhost(?=/)|//)?", Pattern.CASE_INSENSITIVE);
  // A JVM may not lock the same file twice, even from different threads.
  private static final Object FILE_LOCKS = new Object();

  @Override
  public String resolve(String location) {
    try {
      return realPath(path(location)).toString();
    } catch (IOException e) {
      throw failure("resolve", location, e);
    }
  }

  private static Path realPath(Path path) throws IOException {
    try {
      return path.toRealPath();
    } catch (NoSuchFileException e) {
      Path parent = path.getParent();
      return parent == null ? path : realPath(parent).resolve(path.getFileName());
    }
  }

  @Override
  public Page list(String prefix, @Nullable String after, @Nullable String token) {
    List<StoredFile> files = new ArrayList<>();
    walk(
        prefix,
        file -> {
          if (after == null || Locations.LISTING_ORDER.compare(file.location(), after) > 0) {
            files.add(file);
          }
        },
        link -> {});
    files.sort(Comparator.comparing(StoredFile::location, Locations.LISTING_ORDER));
    return new Page(files, null);
  }

  /**
   * Like {@link #list}, but in no order, so that it holds no file in memory. It names links too.
   */
  public static void walk(String prefix, Consumer<StoredFile> action, Consumer<String> links) {
    Path top = path(Locations.parent(prefix) + "/");
    try {
      Files.walkFileTree(
          top,
          new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
              return folder.equals(top) || folder.toString().startsWith(prefix)
                  ? FileVisitResult.CONTINUE
                  : FileVisitResult.SKIP_SUBTREE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
              String location = file.toString();
              if (attributes.isRegularFile() && location.startsWith(prefix)) {
                long modified = attributes.lastModifiedTime().toMillis();
                action.accept(new StoredFile(location, attributes.size(), modified));
              } else if (attributes.isSymbolicLink() && location.startsWith(prefix)) {
                links.accept(location);
              }
              return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException e) throws IOException {
              if (e instanceof NoSuchFileException) {
                return FileVisitResult.CONTINUE;
              }
              throw e;
            }
          });
    } catch (IOException e) {
      throw failure("list", prefix, e);
    }
  }

  @Override
  public byte[] read(String location, long offset, int limit) {
    try (FileChannel channel = FileChannel.open(path(location))) {
      return Channels.newInputStream(channel.position(offset)).readNBytes(limit);
    } catch (IOException e) {
      throw failure("read", location, e);
    }
  }

  @Override
  public void write(String location, byte[] content) {
    replace(location, out -> out.write(content));
  }

  @Override
  public void upload(String location, List<FileRange> content) {
    replace(
        location,
        out -> {
          try (InputStream in = FileRange.open(content)) {
            IOUtils.copy(in, out, 1 << 18);
          }
        });
  }

  private static void replace(String location, IOConsumer<OutputStream> content) {
    Path file = path(location);
    Path draft = file.resolveSibling(".deice-draft-" + UUID.randomUUID());
    try {
      Files.createDirectories(requireNonNull(file.getParent()));
      try (FileChannel channel =
          FileChannel.open(draft, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
        content.accept(Channels.newOutputStream(channel));
        channel.force(false);
      }
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw failure("write", location, e);
    } finally {
      FileUtils.deleteQuietly(draft.toFile());
    }
  }

  @Override
  public Optional<Versioned> readVersioned(String location) {
    synchronized (FILE_LOCKS) {
      try (FileChannel channel = FileChannel.open(path(location))) {
        channel.lock(0, Long.MAX_VALUE, true);
        String text = text(channel);
        return Optional.of(new Versioned(text, text));
      } catch (NoSuchFileException e) {
        return Optional.empty();
      } catch (IOException e) {
        throw failure("read", location, e);
      }
    }
  }

  @Override
  public boolean writeIf(String location, String text, @Nullable String version) {
    synchronized (FILE_LOCKS) {
      try (FileChannel channel =
          FileChannel.open(
              Files.createDirectories(requireNonNull(path(location).getParent()))
                  .resolve(Locations.name(location)),
              StandardOpenOption.CREATE,
              StandardOpenOption.READ,
              StandardOpenOption.WRITE,
              LinkOption.NOFOLLOW_LINKS)) {
        channel.lock();
        if (!text(channel).equals(Objects.requireNonNullElse(version, ""))) {
          return false;
        }
        Channels.newOutputStream(channel.truncate(0)).write(text.getBytes(UTF_8));
        return true;
      } catch (IOException e) {
        throw failure("write", location, e);
      }
    }
  }

  private static String text(FileChannel channel) throws IOException {
    return new String(Channels.newInputStream(channel).readAllBytes(), UTF_8);
  }

  @Override
  public List<DeleteFailure> delete(List<String> locations) {
    List<DeleteFailure> failures = new ArrayList<>();
    for (String location : locations) {
      try {
        Path file = path(location);
        if (!realPath(file).equals(file) || Files.isDirectory(file)) {
          failures.add(
              new DeleteFailure(location, "it is no longer the plain file that was listed"));
        } else if (location.indexOf('\uFFFD') >= 0) {
          failures.add(new DeleteFailure(location, "its name is not valid in this locale"));
        } else {
          Files.deleteIfExists(file);
        }
      } catch (IOException | DeiceException e) {
        failures.add(new DeleteFailure(location, e.toString()));
      }
    }
    return failures;
  }

  private static Path path(String location) {
    try {
      return Path.of(SCHEME.matcher(location).replaceFirst("")).toAbsolutePath();
    } catch (InvalidPathException e) {
      throw new DeiceException(
          ErrorCode.STORAGE_ERROR,
          "This locale cannot encode the file name " + location + ". Set LC_ALL=C.UTF-8.",
          e);
    }
  }

  private static DeiceException failure(String verb, String location, IOException cause) {
    if (cause instanceof NoSuchFileException) {
      return new DeiceException(ErrorCode.FILE_NOT_FOUND, location + " does not exist.", cause);
    }
    if (cause instanceof AccessDeniedException) {
      return new DeiceException(
          ErrorCode.PERMISSION_DENIED,
          "This user may not %s %s. Change the file permissions, or run as the table's owner."
              .formatted(verb, location),
          cause);
    }
    return new DeiceException(
        ErrorCode.STORAGE_ERROR,
        "Could not %s %s: %s. Check the disk and the path.".formatted(verb, location, cause),
        cause);
  }
}
