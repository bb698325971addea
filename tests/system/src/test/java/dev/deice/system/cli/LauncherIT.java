package dev.deice.system.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.harness.BackgroundProcess;
import dev.deice.harness.Command;
import dev.deice.harness.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LauncherIT {
  @TempDir Path folder;

  @Test
  void worksThroughLinksAndUsesTheJarsOfThisBuild() throws IOException {
    Files.createSymbolicLink(folder.resolve("absolute"), Launcher.FILE);
    Path link = Files.createSymbolicLink(folder.resolve("relative"), Path.of("absolute"));
    Command.Result version = Launcher.through(link, folder, "--version").run().orThrow();
    assertThat(version.out()).matches("deice \\d+\\.\\d+\\.\\d+\n");
    assertThat(version.err()).isEmpty();
  }

  @Test
  void javaOptsBeatTheLaunchersFlags() {
    String options = "-XX:+UseParallelGC -XX:MaxRAMPercentage=7 -XX:+PrintFlagsFinal";
    Command.Result version =
        Launcher.in(folder, "--version").environment(Map.of("JAVA_OPTS", options)).run().orThrow();
    assertThat(version.out()).hasLineCount(1);
    assertThat(version.err())
        .containsPattern("UseParallelGC += true")
        .containsPattern("MaxRAMPercentage += 7.0");
  }

  @Test
  void theClassArchiveIsUsedAndOneThatDoesNotFitIsPassedOver() throws IOException {
    Launcher.in(folder, "--version")
        .environment(Map.of("JAVA_OPTS", "-Xlog:class+load:file=classes"))
        .run()
        .orThrow();
    assertThat(folder.resolve("classes"))
        .content()
        .contains("dev.deice.cli.Main source: shared objects file");

    Files.write(folder.resolve("wrong.jsa"), new byte[100_000]);
    Command.Result version =
        Launcher.in(folder, "--version")
            .environment(Map.of("JAVA_OPTS", "-XX:SharedArchiveFile=wrong.jsa"))
            .run()
            .orThrow();
    assertThat(version.out() + version.err()).hasLineCount(1);
  }

  /** The shell spells the name, since this JVM's own locale may be unable to. */
  @Test
  void aRelativeNonAsciiPathWorksUnderThePosixLocale() {
    String script =
        """
        name=$(printf 'gr\\303\\266\\303\\237e.yaml')
        echo 'retian: 3d' > "$name"
        LC_ALL=POSIX "$0" plan db.t --policy "$name"
        rm "$name"
        """;
    assertThat(Launcher.through(Path.of("sh"), folder, "-c", script, Launcher.FILE).run().err())
        .contains("größe.yaml", "Did you mean 'retain'?");
  }

  @Test
  void saysWhenThereIsNoSuitableJava() throws IOException {
    Command deice = Launcher.in(folder, "demo").environment(Map.of("JAVA_HOME", folder.toString()));
    assertThat(deice.run().err()).contains("Could not start", "Install a JDK, version 17 or later");
    script("bin/java", "echo 'openjdk full version \"11.0.2+9\"' >&2");
    Command.Result old = deice.run();
    assertThat(old.status()).isEqualTo(1);
    assertThat(old.err()).contains("is Java 11.0.2+9", "Install a JDK, version 17 or later");
  }

  /** In a checkout whose Maven and Java are scripts that only say that they ran. */
  @Test
  void buildsOnceForEachChangeHoweverManyStart() throws IOException {
    Path launcher = Files.copy(Launcher.FILE, folder.resolve("deice"));
    Files.createFile(folder.resolve("pom.xml"));
    Path runbook =
        Files.createFile(Files.createDirectory(folder.resolve("docs")).resolve("runbook.md"));
    for (String module : List.of("core", "aws", "cli")) {
      Files.createDirectories(folder.resolve("functions/" + module + "/src/main"));
      Files.createFile(folder.resolve("functions/" + module + "/pom.xml"));
    }
    Path source = Files.createFile(folder.resolve("functions/core/src/main/Source.java"));
    script("bin/java", "echo 'full version \"17\"'");
    script("bin/javac", "");
    script(
        "mvnw",
        """
        echo built | tee -a builds
        sleep 0.3
        mkdir -p functions/cli/target
        touch functions/cli/target/deice.jar functions/cli/target/libraries.txt
        sleep 0.1
        """);
    Supplier<Command> deice =
        () ->
            Launcher.through(launcher, folder).environment(Map.of("JAVA_HOME", folder.toString()));

    try (BackgroundProcess other = deice.get().start()) {
      assertThat(deice.get().run().orThrow().out()).doesNotContain("built");
      assertThat(other.process().onExit().join().exitValue()).isZero();
    }
    assertThat(deice.get().run().orThrow().err()).isEmpty();
    assertThat(folder.resolve("builds")).content().hasLineCount(1);

    Files.writeString(source, "changed");
    assertThat(deice.get().run().orThrow().err()).contains("built");
    Files.writeString(runbook, "changed");
    assertThat(deice.get().run().orThrow().err()).contains("built");
    Files.delete(source);
    assertThat(deice.get().run().orThrow().err()).contains("built");
  }

  @Test
  void passesShellcheck() {
    Command.Result check = Tools.command("shellcheck", Launcher.FILE).run();
    assertThat(check.status()).as(check.out()).isZero();
  }

  private void script(String name, String body) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, "#!/bin/sh\n" + body);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }
}
