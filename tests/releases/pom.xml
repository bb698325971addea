<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.deice</groupId>
    <artifactId>deice</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>deice-release-tests</artifactId>
  <description>Holds this version to what each release stored and offered</description>

  <dependencies>
    <dependency>
      <groupId>dev.deice</groupId>
      <artifactId>deice-handlers</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.deice</groupId>
      <artifactId>deice-cli</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.dataformat</groupId>
      <artifactId>jackson-dataformat-cbor</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.mockito</groupId>
      <artifactId>mockito-core</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- The two test classes share replays. -->
          <forkCount>1</forkCount>
          <!-- A worker clears its temporary folder when it starts, so it gets one of its own. -->
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC "-Djava.io.tmpdir=${project.build.directory}"</argLine>
          <systemPropertyVariables>
            <slf4j.provider>org.slf4j.simple.SimpleServiceProvider</slf4j.provider>
            <org.slf4j.simpleLogger.defaultLogLevel>error</org.slf4j.simpleLogger.defaultLogLevel>
          </systemPropertyVariables>
          <environmentVariables>
            <AWS_ACCESS_KEY_ID>testing</AWS_ACCESS_KEY_ID>
            <AWS_SECRET_ACCESS_KEY>testing</AWS_SECRET_ACCESS_KEY>
            <AWS_REGION>us-east-1</AWS_REGION>
            <AWS_EC2_METADATA_DISABLED>true</AWS_EC2_METADATA_DISABLED>
            <AWS_EMF_ENVIRONMENT>Lambda</AWS_EMF_ENVIRONMENT>
            <AWS_ENDPOINT_URL>http://127.0.0.1:0</AWS_ENDPOINT_URL>
            <DEICE_TABLES>db.*</DEICE_TABLES>
            <DEICE_STATE_BUCKET>state</DEICE_STATE_BUCKET>
            <DEICE_TOPIC>topic</DEICE_TOPIC>
            <DEICE_FLEET_MACHINE>machine</DEICE_FLEET_MACHINE>
            <DEICE_SPARK_APPLICATION>application</DEICE_SPARK_APPLICATION>
            <DEICE_SPARK_ROLE>role</DEICE_SPARK_ROLE>
          </environmentVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
