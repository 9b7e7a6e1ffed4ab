package com.hypixel.hytale.server.core.universe.world.spawn;

/** It has {@code getSpawnPoint}, or from 0.7 on {@code getSpawnPointAsync}, which are called by reflection. */
public interface ISpawnProvider {}
