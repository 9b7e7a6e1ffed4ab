package com.hypixel.hytale.server.core.command.system;

public record ParserContext(String getInputString) {}
