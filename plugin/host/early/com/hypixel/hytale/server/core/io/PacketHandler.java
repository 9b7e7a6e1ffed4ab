package com.hypixel.hytale.server.core.io;

import standin.Connection;

public class PacketHandler {
    private final Connection connection;

    public PacketHandler(Connection connection) {
        this.connection = connection;
    }

    public void disconnect(String reason) {
        connection.kick(reason);
    }
}
