package dev.deice.harness;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.opentest4j.TestAbortedException;

/**
 * The programs of {@code tests/environment.yml}, installed on first use. Where they cannot be, the
 * calling test is skipped, or fails if {@code DEICE_REQUIRE_TOOLS} is {@code true}.
 */
public final class Tools {
  private static final String ASL_VALIDATOR = "asl-validator@4.0.0";
  private static final String ENVIRONMENT = "tests/environment.yml";
  private static final String SLOW_ENVIRONMENT = "tests/environment-slow.yml";

  private Tools() {}

  /** Installs the environment now, or else skips or fails the calling test. */
  public static void require() {
    environment(System.getenv());
  }

  /** A program of the environment, such as {@code python}, {@code ruff} or {@code shellcheck}. */
  public static Command command(String program, Object... arguments) {
    return command(environment(System.getenv()), program, arguments);
  }

  /** A program that only slow tests need, such as {@code tofu} or {@code aws}. */
  public static Command slowCommand(String program, Object... arguments) {
    return command(slowEnvironment(), program, arguments);
  }

  /** The folder with the programs of {@code tests/environment-slow.yml}. */
  public static Path slowEnvironment() {
    return environment(SLOW_ENVIRONMENT, System.getenv());
  }

  private static Command command(Path environment, String program, Object[] arguments) {
    Path bin = environment.resolve("bin");
    return Command.of(bin.resolve(program))
        .arguments(arguments)
        .environment(
            Map.of(
                "PATH", bin + File.pathSeparator + System.getenv("PATH"),
                "PYTHONPATH", "",
                "PYTHONNOUSERSITE", "1",
                "PYTHONUNBUFFERED", "1"));
  }

  public static Command aslValidator(Object... arguments) {
    Path folder = cache().resolve(ASL_VALIDATOR);
    Command install =
        command("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", ASL_VALIDATOR);
    once(folder, target -> install.arguments("--prefix", target).run().orThrow());
    return command("node", folder.resolve("node_modules/.bin/asl-validator")).arguments(arguments);
  }

  /** A folder of the cache, with the dependencies of a pom that is outside the build. */
  static Path jars(Path pom, String name) {
    Path folder = cache().resolve(name);
    once(
        folder,
        target ->
            Command.of(
                    Project.file("mvnw"),
                    "-q",
                    "-B",
                    "-DoutputDirectory=" + target,
                    "-f",
                    pom,
                    "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies")
                .in(Project.root())
                .limit(Duration.ofHours(1))
                .run()
                .orThrow());
    return folder;
  }

  /** Where downloads and other slow results are kept between runs. */
  public static Path cache() {
    return cache(System.getenv());
  }

  private static Path cache(Map<String, String> variables) {
    String configured = variables.getOrDefault("XDG_CACHE_HOME", "");
    return configured.isBlank()
        ? Path.of(System.getProperty("user.home"), ".cache", "deice")
        : Path.of(configured, "deice");
  }

  static Path environment(Map<String, String> variables) {
    return environment(ENVIRONMENT, variables);
  }

  private static Path environment(String name, Map<String, String> variables) {
    Path file = Project.file(name);
    Path folder = cache(variables).resolve("conda-" + digest(file));
    once(
        folder,
        target ->
            Command.of(
                    installer(name, variables),
                    "env",
                    "create",
                    "-y",
                    "-q",
                    "-p",
                    target,
                    "-f",
                    file)
                .run()
                .orThrow());
    return folder;
  }

  private static Path installer(String environment, Map<String, String> variables) {
    String[] path = variables.getOrDefault("PATH", "").split(File.pathSeparator, -1);
    Optional<Path> found =
        Stream.of("micromamba", "mamba", "conda")
            .flatMap(name -> Arrays.stream(path).map(folder -> Path.of(folder, name)))
            .filter(Files::isExecutable)
            .findFirst();
    String remedy =
        "This test needs the programs in "
            + environment
            + ". Put micromamba, mamba or conda on PATH and the tests will install them.";
    return found.orElseThrow(
        () ->
            Boolean.parseBoolean(variables.get("DEICE_REQUIRE_TOOLS"))
                ? new IllegalStateException(remedy)
                : new TestAbortedException(remedy));
  }

  /** Fills a folder unless that was done before. Builds that start together take turns. */
  public static synchronized void once(Path folder, Consumer<Path> fill) {
    Path complete = folder.resolve(".complete");
    if (Files.exists(complete)) {
      return;
    }
    Path lockFile = folder.resolveSibling(folder.getFileName() + ".lock");
    try {
      Files.createDirectories(Objects.requireNonNull(folder.getParent()));
      try (FileChannel channel = FileChannel.open(lockFile, CREATE, WRITE)) {
        channel.lock(); // Released with the channel.
        if (!Files.exists(complete)) {
          Folders.delete(folder);
          fill.accept(folder);
          Files.createFile(complete);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String digest(Path file) {
    try {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(file));
      return HexFormat.of().formatHex(hash, 0, 8);
    } catch (IOException | NoSuchAlgorithmException e) {
      throw new IllegalStateException("Cannot hash " + file, e);
    }
  }
}
